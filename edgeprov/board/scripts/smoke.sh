# shellcheck shell=sh
# smoke GENERATION SECONDS STALE INPUT [VARIABLE=VALUE...] COMMAND...: run the command in a
# generation that is not yet live, with the witness ahead of the OpenCL driver. STALE names the
# live generation's variables, and INPUT is the file that the command reads.

edgeprov_staged=$1 seconds=$2 stale=$3 input=$4
shift 4
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# Programs write into the folder that they run in, so that only has links to the generation.
mkdir "$scratch/run"
ln -s "$edgeprov_staged"/* "$scratch/run"
cd "$scratch/run" || exit

npu_interrupts() { grep '\.npu' /proc/interrupts 2>/dev/null | say_lines "$1"; }

npu_interrupts interrupts_before
(
    for name in $stale; do unset "$name"; done
    export EDGEPROV_WITNESS="$scratch/witness"
    # shellcheck source=/dev/null
    . ./env.sh
    LD_LIBRARY_PATH=$EDGEPROV_ROOT/witness:$LD_LIBRARY_PATH exec env "$@"
) <"$input" >"$scratch/stdout" 2>"$scratch/stderr" &
supervise $! "$seconds" "$scratch" # A hung GPU hangs the program.
npu_interrupts interrupts_after

for stream in stdout stderr witness; do
    [ ! -f "$scratch/$stream" ] || tail -n 30000 "$scratch/$stream" | say_lines $stream
done
