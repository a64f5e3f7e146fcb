# shellcheck shell=sh
# smoke GENERATION SECONDS STALE COMMAND...: run the command in a generation that is not yet live,
# with the witness ahead of the OpenCL driver. STALE names the live generation's variables.

edgeprov_staged=$1 seconds=$2 stale=$3
shift 3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$edgeprov_staged" || exit

(
    for name in $stale; do unset "$name"; done
    export EDGEPROV_WITNESS="$scratch/witness"
    # shellcheck source=/dev/null
    . ./env.sh
    LD_LIBRARY_PATH=$EDGEPROV_ROOT/witness:$LD_LIBRARY_PATH exec "$@"
) </dev/null >"$scratch/stdout" 2>"$scratch/stderr" &
program=$!

# A hung GPU hangs the program. Not every BusyBox has timeout.
(
    while sleep 1 && kill -0 $program; do
        seconds=$((seconds - 1))
        [ $seconds -gt 0 ] || { touch "$scratch/stopped" && kill -9 $program; }
    done
) </dev/null >/dev/null 2>&1 &

status=0
wait $program || status=$?
[ -e "$scratch/stopped" ] || say status $status
for stream in stdout stderr witness; do
    [ ! -f "$scratch/$stream" ] || tail -n 1000 "$scratch/$stream" | say_lines $stream
done
