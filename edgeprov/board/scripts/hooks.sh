# shellcheck shell=sh
# hooks PREFIX [KIND PATH CONTENT]...: write edgeprov's files and lines outside its prefix.

prefix=$1
shift

# replace FILE: give it the text on standard input, keeping its owner, its mode and links to it.
replace() {
    file=$(readlink -f "$1")
    [ ! -f "$file" ] || cp -p "$file" "$file.edgeprov-new"
    cat >"$file.edgeprov-new"
    sync
    mv -f "$file.edgeprov-new" "$file"
}

make_folder() {
    [ ! -d "$1" ] || return 0
    make_folder "$(dirname "$1")"
    remember "$prefix" folder "$1"
    mkdir "$1"
}

while [ $# -gt 0 ]; do
    kind=$1 path=$2 content=$3
    shift 3
    make_folder "$(dirname "$path")"
    if [ -e "$path" ]; then before=present; else before=absent; fi
    remember "$prefix" "$kind" "$path" $before
    case $kind in
    link) ln -sfn "$content" "$path" ;;
    file) printf '%s' "$content" | replace "$path" ;;
    program) printf '%s' "$content" | replace "$path" && chmod 755 "$path" ;;
    first_lines)
        theirs=$(without_block "$path" && echo .)
        printf '%s%s' "$content" "${theirs%.}" | replace "$path"
        ;;
    last_lines)
        theirs=$(without_block "$path")
        printf '%s\n%s' "$theirs" "$content" | replace "$path"
        ;;
    esac
    # A new file in a home folder is its user's.
    case $kind.$before in
    first_lines.absent)
        # shellcheck disable=SC2012 # Not every BusyBox has stat.
        chown "$(ls -dnL "$(dirname "$path")" | { read -r _ _ user group _ && echo "$user:$group"; })" "$path"
        ;;
    esac
done
sync
[ ! -d /run/systemd/system ] || systemctl daemon-reload
