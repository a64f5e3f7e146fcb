# shellcheck shell=sh
# smoke GENERATION SECONDS STALE INPUT KERNELS FED COMMAND...: run the command in a generation that
# need not be live, with the witness ahead of the OpenCL driver. STALE names the live generation's
# variables, and INPUT is the file that the command reads. The next two may be empty.
#
# KERNELS is the generation's folder of compiled kernels. The command finds a copy as kernels/. If
# there is no such folder, what the command leaves there is sent back.
# FED is a file in one of the generation's folders, which standard input replaces for this run.

edgeprov_staged=$1 seconds=$2 stale=$3 input=$4 kernels=$5 fed=$6
shift 6
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"; cat >/dev/null' EXIT
# Programs write into the folder that they run in, so that only has links to the generation.
mkdir "$scratch/run" "$scratch/run/kernels"
ln -s "$edgeprov_staged"/* "$scratch/run"
cd "$scratch/run" || exit
[ ! -d "$kernels" ] || cp -R "$kernels"/* kernels
if [ -n "$fed" ]; then
    rm "${fed%/*}"
    mkdir "${fed%/*}"
    ln -s "$edgeprov_staged/${fed%/*}"/* "${fed%/*}"
    rm "$fed"
    cat >"$fed"
fi

npu_interrupts() { grep '\.npu' /proc/interrupts 2>/dev/null | say_lines "$1"; }

npu_interrupts interrupts_before
(
    for name in $stale; do unset "$name"; done
    export EDGEPROV_WITNESS="$scratch/witness" EDGEPROV_METER="$scratch/meter"
    # shellcheck source=/dev/null
    . ./env.sh
    LD_LIBRARY_PATH=$EDGEPROV_ROOT/witness:$LD_LIBRARY_PATH exec "$@"
) <"$input" >"$scratch/stdout" 2>"$scratch/stderr" &
supervise $! "$seconds" "$scratch" # A hung GPU hangs the program.
npu_interrupts interrupts_after

for stream in stdout stderr witness meter; do
    [ ! -f "$scratch/$stream" ] || tail -n 30000 "$scratch/$stream" | say_lines $stream
done
[ -z "$kernels" ] || [ -d "$kernels" ] || tar -cf - kernels | say_payload
