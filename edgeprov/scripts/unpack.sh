# shellcheck shell=sh disable=SC2154
# unpack prefix= owner= FOLDER: unpack the archive on standard input as that folder of the prefix, which
# appears whole or not at all. If FOLDER exists, its damaged files are replaced, and others stay.
# The user `owner` gets the private files and the writable folders.

tree=$prefix/$1
aside=''
fresh=${tree%/*}/.${tree##*/}.edgeprov-new

set_modes() (
    cd "$1" || exit
    private=$(listed_as private) writable=$(listed_as writable)
    in_batches "$writable" mkdir -p
    in_batches "$writable" chmod u+rwx
    in_batches "$(listed_as program)" chmod a+x
    in_batches "$private" chmod go=
    [ -n "$owner" ] || exit 0
    in_batches "$private" chown -h "$owner"
    in_batches "$writable" chown -R -h "$owner"
)

require_no_link_above() {
    parent=$tree/$1
    while parent=${parent%/*} && [ "$parent" != "$tree" ]; do
        [ ! -L "$parent" ] || die "$parent has become a link. Move it away."
    done
}

# move_aside NAME: keep what the app has made of that file. SQLite has a database's newest rows in
# files beside it, so those go with it.
move_aside() {
    for moved in "$1" "$1-wal" "$1-shm" "$1-journal"; do
        exists "$tree/$moved" || continue
        if [ -z "$aside" ]; then
            choose_aside "$tree"
            mkdir "$aside"
            keep_to_owner "$aside"
        fi
        destination=$aside/$moved
        mkdir -p "${destination%/*}"
        mv "$tree/$moved" "$destination"
    done
}

# put_back NAME: replace that file of the folder. A running program keeps the file that it has open.
put_back() {
    exists "$fresh/$1" || return 0 # The name has come twice, or an old archive lacks the listing.
    destination=$tree/$1
    mkdir -p "${destination%/*}"
    # mv would move it into a folder, or into the folder that a link points to.
    [ ! -d "$destination" ] || rm -f "$destination" || die "$destination has become a folder. Move it away."
    mv -f "$fresh/$1" "$destination"
}

# for_each_changed_file COMMAND: run it with the name of each.
for_each_changed_file() {
    changed=$(cd "$tree" && changed_files)
    set -f
    IFS=$newline
    for name in $changed; do
        require_no_link_above "$name"
        "$1" "$name"
    done
    unset IFS
    set +f
}

repair() {
    for listing in .sha256 .links .modes; do put_back $listing; done
    if is_app_tree "$tree"; then
        pause_services "${lease:?}" # A service must not write a file while that is moved.
        for_each_changed_file move_aside
        [ -z "$aside" ] || emit_aside
    fi
    for_each_changed_file put_back
    set_modes "$tree"
    intact "$tree" || die "$tree could not be repaired. Move it away."
}

# Unread input would look like a lost connection, and hide the real error.
trap 'rm -rf "$fresh"; cat >/dev/null' EXIT
make_prefix "$prefix"
rm -rf "$fresh"
mkdir -p "$fresh"
zcat | tar -xmof - -C "$fresh"
set_modes "$fresh"
intact "$fresh" || die "$tree was damaged on its way to the board."
sync
if [ -d "$tree" ] && [ ! -L "$tree" ]; then
    repair
elif exists "$tree"; then
    die "edgeprov needs $tree, and did not make it. Move it away."
else
    mv "$fresh" "$tree"
fi
