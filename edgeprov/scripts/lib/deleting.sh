# shellcheck shell=sh
# shellcheck disable=SC2154 # base.sh sets tab. A script that may meet an app's folder sets owner.
# Deleting builds and generations. What an app has written into its own folder is moved aside.

is_app_tree() { case ${1##*/} in app-*) ;; *) false ;; esac }

# for_each_entry FOLDER COMMAND: run it with each file, link and folder directly in FOLDER.
for_each_entry() {
    for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
        if exists "$entry"; then "$2" "$entry"; fi
    done
}

# files_under PATH: print each file and link at or under that path.
files_under() {
    if [ -d "$1" ] && [ ! -L "$1" ]; then for_each_entry "$1" files_under; else printf '%s\n' "$1"; fi
}

delete_empty_folders() {
    [ -d "$1" ] && [ ! -L "$1" ] || return 0
    for_each_entry "$1" delete_empty_folders
    rmdir "$1" 2>/dev/null || true
}

# only_inside: of the names on standard input, print the files and links in the current folder.
only_inside() (
    top=$(pwd -P)
    while IFS= read -r name; do
        path=$top/${name#./}
        # A path through a link or a ".." may lead out of the folder, so it is skipped.
        if ! cd -P "${path%/*}" 2>/dev/null || [ "$PWD" != "${path%/*}" ]; then continue; fi
        if [ -L "$path" ] || [ -f "$path" ]; then printf './%s\n' "${name#./}"; fi
    done
)

# deletable_files FOLDER: print the listed files of the current folder. Of an app, only the unchanged.
deletable_files() {
    if is_app_tree "$1"; then
        LC_ALL=C sha256sum -c .sha256 2>/dev/null </dev/null | sed -n 's/: OK$//p'
    else
        listed_files
    fi
    [ ! -f .links ] || sed "s|$tab.*||" .links
}

# choose_aside FOLDER: set `aside` to a new path for files from that app's folder in the store.
choose_aside() {
    app=${1##*/app-}
    set -- "${1%store/*}aside/${app%-*}" "$(date -u +%Y%m%d-%H%M%S)"
    mkdir -p "$1"
    aside=$1/$2 number=1
    while exists "$aside"; do
        number=$((number + 1))
        aside=$1/$2-$number
    done
}

# keep_to_owner FOLDER: let only root and the login user in.
keep_to_owner() { chmod 700 "$1" && { [ -z "$owner" ] || chown "$owner" "$1"; }; }

emit_aside() { (cd "$aside" && files_under .) | emit_lines aside "$aside"; }

# delete_as_draft FOLDER: rename it first. If the power fails after its listing has gone, its name
# still shows that it is edgeprov's.
delete_as_draft() {
    set -- "$1" "${1##*/}"
    set -- "$1" "${1%/*}/.${2#.}.edgeprov-new"
    rm -rf "$2" && mv "$1" "$2" && rm -rf "$2"
}

# delete_tree FOLDER: delete the files that its listings name. Any other file is kept.
delete_tree() {
    is_own_tree "$1" || return 0
    case $1 in *.edgeprov-new) rm -rf "$1" && return ;; esac
    (
        cd "$1" || exit
        in_batches "$(deletable_files "$1" | only_inside)" rm -f && rm -f .links
    )
    delete_empty_folders "$1"
    if [ "$(ls -A "$1")" = .sha256 ]; then
        delete_as_draft "$1"
    elif is_app_tree "$1"; then
        choose_aside "$1"
        keep_to_owner "$1"
        mv "$1" "$aside"
        rm "$aside/.sha256"
        emit_aside
    else
        rm -f "$1/.sha256"
    fi
}

# delete_with_proofs FOLDER: delete that tree of the current folder. A generation's proofs go first.
delete_with_proofs() {
    is_own_tree "$1" || return 0
    case $1 in generations/*) rm -f "proofs/${1##*/}.json" ;; esac
    delete_tree "$1"
}
