# shellcheck shell=sh
# Runs ahead of every script. All of them are POSIX sh, and use only what BusyBox has.

set -eu
umask 022
PATH=$PATH:/usr/sbin:/sbin
tab=$(printf '\t')
newline='
'

# say KIND FIELD...: one record of the reply. The mark sets it apart from what a login prints.
say() {
    printf '\n@edgeprov'
    printf '\t%s' "$@"
    printf '\n'
}

# say_lines KIND [FIELD...]: one record for each line of standard input.
say_lines() {
    while IFS= read -r line || [ -n "$line" ]; do say "$@" "$line"; done
}

die() {
    printf '%s\n' "$*" >&2
    exit 1
}

elf_header() { dd if="$1" bs=20 count=1 2>/dev/null | od -b | tr '\n' ' '; }

probe_identity() {
    if [ "$(id -u)" = 0 ] || [ -w /etc ]; then say privileged true; fi
    say release "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release 2>/dev/null || true)"
    say elf "$(elf_header /bin/sh)"
}

# intact FOLDER: does it hold all that was unpacked there, unchanged?
intact() (
    cd "$1" && [ -s .sha256 ] && sha256sum -c .sha256 || exit 1
    while IFS=$tab read -r name target; do
        [ "$(readlink "$name")" = "$target" ] || exit 1
    done <.links
) >/dev/null 2>&1

# make_prefix PREFIX: with its record of changes, which starts with the folders made for it.
make_prefix() (
    [ ! -s "$1/changes.tsv" ] || exit 0
    made='' folder=$1
    while [ ! -d "$folder" ]; do
        made=folder$tab$folder$tab$newline$made
        folder=$(dirname "$folder")
    done
    mkdir -p "$1"
    printf 'version\t1\n%s' "$made" >"$1/changes.tsv"
)

# remember PREFIX KIND SUBJECT [BEFORE]: record a change outside the prefix, ahead of making it.
# Only the first record of a subject is kept: it says what the board had before edgeprov.
remember() {
    make_prefix "$1"
    grep -qF -e "$2$tab$3$tab" "$1/changes.tsv" ||
        printf '%s\t%s\t%s\n' "$2" "$3" "${4-}" >>"$1/changes.tsv"
}

# without_block FILE: its text, less the lines that edgeprov added.
without_block() {
    [ ! -f "$1" ] || sed '/^# BEGIN edgeprov/,/^# END edgeprov/d' "$1"
}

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
