# shellcheck shell=sh
# shellcheck disable=SC2154 # base.sh sets tab and newline.
# Making the prefix, recording changes, reading a manifest, and replacing files.

# make_prefix PREFIX: create the prefix and its record of changes, which lists the new folders.
make_prefix() (
    ! has_record "$1" || exit 0
    ! exists "$1/changes.tsv" || die "$1/changes.tsv is damaged, or edgeprov did not write it."
    foreign=$(foreign_in_prefix "$1" | one_line)
    [ -z "$foreign" ] || die "edgeprov needs these paths, and did not make them: $foreign"
    made='' folder=$1
    while [ ! -d "$folder" ]; do
        made=folder$tab$folder$tab$newline$made
        folder=$(dirname "$folder")
    done
    mkdir -p "$1"
    printf 'version\t1\n%s' "$made" | replace "$1/changes.tsv" && exit
    # Without the record, no later run would know that edgeprov made these folders.
    while [ "$1" != "$folder" ] && rmdir "$1"; do set -- "$(dirname "$1")"; done
    exit 1
)

# remember PREFIX KIND SUBJECT [BEFORE]: record a change outside the prefix, before making it.
# Only the first record of a subject is kept: it says what the board had before edgeprov.
remember() {
    make_prefix "$1" && recorded=$(cat "$1/changes.tsv") || exit
    case $recorded in *"$newline$2$tab$3$tab"*) return ;; esac
    printf '%s\n%s\t%s\t%s\n' "$recorded" "$2" "$3" "${4-}" | replace "$1/changes.tsv" || exit
}

# make_folder PREFIX FOLDER: make it and its parents. `remove` deletes them again if they are empty.
make_folder() {
    [ ! -d "$2" ] || return 0
    make_folder "$1" "$(dirname "$2")"
    remember "$1" folder "$2"
    mkdir "$2"
}

# emit_manifest FOLDER KIND [FIELD]: report a generation's whole manifest, or else the public one.
emit_manifest() {
    manifest=$1/private/manifest.json
    [ -r "$manifest" ] || manifest=$1/manifest.json
    shift
    if [ -f "$manifest" ] && [ -r "$manifest" ]; then emit_lines "$@" <"$manifest"; fi
}

# draft_of FILE: print the name of its temporary file. That is hidden, so that init never runs it.
draft_of() (
    file=$1
    [ ! -L "$file" ] || file=$(readlink -f "$file")
    printf '%s\n' "${file%/*}/.${file##*/}.edgeprov-new"
)

# replace FILE [COMMAND...]: replace a file atomically with standard input. Its owner, its mode and
# links to it are kept. The command runs on the temporary file before the rename.
replace() {
    file=$1 draft=$(draft_of "$1")
    shift
    [ ! -L "$file" ] || file=$(readlink -f "$file")
    { [ ! -f "$file" ] || cp -p "$file" "$draft"; } && cat >"$draft" && "${@:-true}" "$draft" &&
        sync && mv -f "$draft" "$file" && return
    rm -f "$draft"
    return 1
}
