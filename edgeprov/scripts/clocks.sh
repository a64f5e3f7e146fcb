# shellcheck shell=sh
# clocks PREFIX [KIND VALUE DEVICE]...: make each setting, and read it back.
#
# KIND is `governor`, or `limits`. The value of `limits` is the lowest and the highest frequency.
# At boot PREFIX is empty: nothing is recorded, and a driver that loads late is waited for.

prefix=$1
shift
if [ -n "$prefix" ]; then patience=0; else patience=30; fi

# A devfreq node's own name can change from boot to boot. Its device's does not.
governor_file() {
    for file in "$1"/devfreq/*/governor "$1"/scaling_governor; do
        if [ -f "$file" ]; then printf '%s\n' "$file" && return; fi
    done
    return 1
}

# find_files DEVICE: set `stem` to the start that the paths of the device's files have in common.
find_files() {
    until file=$(governor_file "$1"); do
        [ $patience -gt 0 ] || { echo "$1 has no governor" >&2 && return 1; }
        patience=$((patience - 1))
        sleep 1
    done
    stem=${file%governor}
}

set_governor() {
    file=${stem}governor
    [ -z "$prefix" ] || remember "$prefix" governor "$2" "$(cat "$file")"
    # Some kernels accept a governor that they do not list, so only reading it back can tell.
    echo "$1" >"$file" || true
    for pause in 0 1; do
        sleep $pause
        [ "$(cat "$file")" != "$1" ] || return 0
    done
    offered=$(cat "${stem}available_governors" 2>/dev/null || true)
    printf '%s\n' "$file reads '$(cat "$file")' after '$1' was written; it offers: $offered" >&2
    return 1
}

read_limits() { echo "$(cat "${stem}min_freq") $(cat "${stem}max_freq")"; }

set_limits() {
    [ -z "$prefix" ] || remember "$prefix" limits "$2" "$(read_limits)"
    # Older kernels refuse a minimum above the maximum, so the order that works depends on the change.
    { echo "${1#* }" >"${stem}max_freq" || true; } 2>/dev/null
    echo "${1% *}" >"${stem}min_freq" || true
    echo "${1#* }" >"${stem}max_freq" || true
    # A range is the image's own, which is being restored. The kernel may narrow it for a hot chip.
    [ "${1% *}" = "${1#* }" ] || return 0
    for pause in 0 1; do
        sleep $pause
        [ "$(read_limits)" != "$1" ] || return 0
    done
    echo "${stem}min_freq and max_freq read '$(read_limits)' after '$1' was written." \
        "If the chip is hot, let it cool, or choose a lower frequency." >&2
    return 1
}

failed=false
while [ $# -gt 0 ]; do
    { find_files "$3" && "set_$1" "$2" "$3"; } || failed=true
    shift 3
done
[ $failed = false ]
