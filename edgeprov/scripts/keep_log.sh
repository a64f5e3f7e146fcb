# shellcheck shell=sh
# keep_log.sh: copy standard input to the file `log`, which becomes log.old when it has 1 MiB.
#
# The folder is in memory, so the kernel enforces that size. The one write that reaches it is cut.

umask 077
trap '' XFSZ
exec 3>/dev/null 2>&3
in_a_row=0

until (ulimit -f 2048 && exec cat >>log); do
    if touched_within 2 log.old; then in_a_row=$((in_a_row + 1)); else in_a_row=0; fi
    [ $in_a_row -lt 16 ] || true >flood
    mv -f log log.old || exec cat >&3 # The folder has gone, and the program must not block.
done
