# shellcheck shell=sh disable=SC2154
# write_files prefix= [KIND PATH CONTENT]...: write edgeprov's files and lines outside its prefix.

# A new file in a home folder belongs to its user.
give_to_owner_of_folder() {
    # shellcheck disable=SC2012 # Not every BusyBox has stat.
    ls -dnL "$(dirname "$1")" | { read -r _ _ user group _ && chown "$user:$group" "$1"; }
}

while [ $# -gt 0 ]; do
    kind=$1 path=$2 content=$3
    shift 3
    case $kind in
    *_lines) require_valid_block "$path" ;;
    *) ! exists "$path" || is_own_file "$prefix" "$path" ||
        die "edgeprov needs $path, and did not make it. Rename it." ;;
    esac
    make_folder "$prefix" "$(dirname "$path")"
    if [ -e "$path" ]; then before=present; else before=absent; fi
    if [ "$kind" = last_lines ] && [ -n "$(tail -c 1 "$path" 2>/dev/null)" ]; then
        before=unterminated
    fi
    remember "$prefix" "$kind" "$path" $before
    case $kind in
    link) ln -sfn "$content" "$path" ;;
    file) printf '%s' "$content" | replace "$path" ;;
    program) printf '%s' "$content" | replace "$path" chmod 755 ;;
    first_lines)
        other_lines=$(without_block "$path" && echo .)
        if [ $before = present ]; then finish=true; else finish=give_to_owner_of_folder; fi
        printf '%s%s' "$content" "${other_lines%.}" | replace "$path" $finish
        ;;
    last_lines)
        other_lines=$(without_block "$path" && echo .)
        other_lines=${other_lines%.}
        case $other_lines in '' | *"$newline") ;; *) other_lines=$other_lines$newline ;; esac
        printf '%s%s' "$other_lines" "$content" | replace "$path"
        ;;
    esac
done
sync
[ ! -d /run/systemd/system ] || systemctl daemon-reload
