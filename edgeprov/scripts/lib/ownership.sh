# shellcheck shell=sh
# shellcheck disable=SC2154 # base.sh sets tab, newline and cr.
# edgeprov changes only what it can show that it made. These functions check the evidence for each
# kind of file.

exists() { [ -e "$1" ] || [ -L "$1" ]; }

# is_id TEXT: is it 16 hex digits, as a generation's name and the end of a build's key are?
is_id() { case $1 in *[!0-9a-f]*) false ;; *) [ ${#1} = 16 ] ;; esac }

# is_own_tree FOLDER: is it a build or a generation that was unpacked here?
is_own_tree() {
    [ -d "$1" ] && [ ! -L "$1" ] || return 1
    case ${1##*/} in .*.edgeprov-new) return 0 ;; esac
    set -- "$1" "${1%.old}" # Release 0.1.0 could leave .new-KEY and .new-KEY.old.
    is_id "${2##*[/-]}" && [ -f "$1/.sha256" ]
}

# for_each_tree COMMAND...: run it with each of edgeprov's trees in the current folder.
for_each_tree() {
    for tree in generations/* generations/.[!.]* store/* store/.[!.]*; do
        if is_own_tree "$tree"; then "$@" "$tree"; fi
    done
}

# live_generation PREFIX: print the id that `current` points to, if edgeprov made that link.
live_generation() {
    set -- "$(readlink "$1/current" || true)"
    case $1 in generations/*) if is_id "${1#generations/}"; then echo "${1#generations/}"; fi ;; esac
}

is_own_boot_id() { [ -f "$1" ] && [ ! -L "$1" ] && ! grep -qv '^[0-9a-f-]\{36\}$' "$1"; }

is_own_driver_record() { [ ! -L "$1" ] && grep -qs "^1${tab}[a-z0-9_-]*-[0-9a-f]\{16\}$tab" "$1"; }

has_record() { case $(first_line "$1/changes.tsv") in "version$tab"[0-9]*) ;; *) false ;; esac }

# has_only_leftovers FOLDER: `remove` leaves the folder of a build that has other files in it.
has_only_leftovers() {
    [ ! -L "$1" ] || return 1
    for entry in "$1"/*; do is_id "${entry##*[/-]}" && [ -d "$entry" ] || return 1; done
}

# foreign_in_prefix PREFIX: print each path that edgeprov needs there, and did not make.
foreign_in_prefix() {
    if has_record "$1" || is_own_tree "$1/generations/$(live_generation "$1")"; then
        [ -n "$(live_generation "$1")" ] || ! exists "$1/current" || printf '%s\n' "$1/current"
        return
    fi
    for name in store generations proofs current booted driver.tsv; do
        ! exists "$1/$name" || has_only_leftovers "$1/$name" || printf '%s\n' "$1/$name"
    done
}

# is_own_file PREFIX PATH: did edgeprov write this whole file, or this link, outside its prefix?
# The record says so. If the record is lost or in an earlier prefix, the content does.
is_own_file() {
    if [ -L "$2" ]; then
        case $(readlink "$2") in /etc/init.d/edgeprov | /etc/systemd/system/edgeprov.service) return ;; esac
        grep -qsFx -e "link$tab$2${tab}absent" "$1/changes.tsv"
    elif [ -f "$2" ]; then
        grep -qsFx -e "file$tab$2${tab}absent" -e "program$tab$2${tab}absent" "$1/changes.tsv" ||
            grep -q -e '^# Written by edgeprov\.' -e 'Set the governors that edgeprov provisioned' "$2" ||
            { [ -s "$2" ] && ! grep -qv '^if \[ -r .*/current/env\.sh.* \]; then \. .*; fi' "$2"; }
    else
        false
    fi
}

block="/^# BEGIN edgeprov$cr*\$/,/^# END edgeprov$cr*\$/" # For sed.

# without_block FILE: print the file without the lines that edgeprov added.
without_block() { [ ! -f "$1" ] || sed "${block}d" "$1"; }

# block_error FILE: print why the marked lines of that file cannot be replaced, if they cannot.
block_error() (
    [ -f "$1" ] || exit 0
    place=outside number=0
    while IFS= read -r line || [ -n "$line" ]; do
        number=$((number + 1)) line=${line%"$cr"}
        case $place:$line in
        'outside:# BEGIN edgeprov') place=inside ;;
        'inside:# END edgeprov') place=outside ;;
        'outside:# END edgeprov' | 'inside:# BEGIN edgeprov')
            echo "Line $number, '$line', is out of order. Delete that line."
            exit
            ;;
        outside:* | inside: | 'inside:if [ -r '*/env.sh*' ]; then . '*'; fi') ;;
        *)
            case ${1##*/}:$line in environment:[A-Za-z_]*=\'*\') continue ;; esac
            echo "Line $number follows '# BEGIN edgeprov', and edgeprov did not write it." \
                "Put a line '# END edgeprov' before it, or move it."
            exit
            ;;
        esac
    done <"$1"
    [ $place = outside ] || echo "The file has no line '# END edgeprov'. Add that after edgeprov's lines."
)

require_valid_block() {
    set -- "$1" "$(block_error "$1")"
    [ -z "$2" ] || die "$1: $2"
}
