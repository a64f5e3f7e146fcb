# shellcheck shell=sh
# hooks PREFIX [KIND PATH CONTENT]...: write edgeprov's files and lines outside its prefix.

prefix=$1
shift

# replace FILE: give it the text on standard input, keeping its owner, its mode and links to it.
replace() {
    file=$1
    [ ! -L "$file" ] || file=$(readlink -f "$file")
    [ ! -f "$file" ] || cp -p "$file" "$file.edgeprov-new"
    cat >"$file.edgeprov-new"
    sync
    mv -f "$file.edgeprov-new" "$file"
}

# With one of the two marks gone, there is no telling which lines are the owner's.
check_marks() {
    [ ! -f "$1" ] || [ "$(grep -c '^# BEGIN edgeprov' "$1")" = "$(grep -c '^# END edgeprov' "$1")" ] ||
        die "$1 has only one of the lines '# BEGIN edgeprov' and '# END edgeprov'; delete that line"
}

# A new file in a home folder belongs to its user.
give_to_owner_of_folder() {
    # shellcheck disable=SC2012 # Not every BusyBox has stat.
    ls -dnL "$(dirname "$1")" | { read -r _ _ user group _ && chown "$user:$group" "$1"; }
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
    program)
        printf '%s' "$content" | replace "$path"
        chmod 755 "$path"
        ;;
    first_lines)
        check_marks "$path"
        theirs=$(without_block "$path" && echo .)
        printf '%s%s' "$content" "${theirs%.}" | replace "$path"
        [ $before = present ] || give_to_owner_of_folder "$path"
        ;;
    last_lines)
        check_marks "$path"
        theirs=$(without_block "$path")
        printf '%s\n%s' "$theirs" "$content" | replace "$path"
        ;;
    esac
done
sync
[ ! -d /run/systemd/system ] || systemctl daemon-reload
