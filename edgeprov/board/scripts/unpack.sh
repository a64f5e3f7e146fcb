# shellcheck shell=sh
# unpack PREFIX FOLDER: unpack the archive on standard input as that folder of the prefix, which
# appears whole or not at all. A FOLDER that exists is a damaged copy, and is replaced.

folder=$1/$2
fresh=$(dirname "$folder")/.new-$(basename "$folder")

# Unread input would look like a lost connection, and hide the real error.
trap 'rm -rf "$fresh" "$fresh.old"; cat >/dev/null' EXIT
make_prefix "$1"
rm -rf "$fresh" "$fresh.old"
mkdir -p "$fresh"
zcat | tar -xmof - -C "$fresh"
intact "$fresh" || die "$folder was damaged on its way to the board"
sync
[ ! -e "$folder" ] || mv "$folder" "$fresh.old"
mv "$fresh" "$folder"
