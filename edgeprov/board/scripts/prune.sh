# shellcheck shell=sh
# prune PREFIX FOLDER...: delete those folders of the prefix, in that order.

cd "$1" || exit
shift
for folder; do
    [ "$folder" != "$(readlink current)" ] || die "$folder is live"
    case $folder in generations/*) rm -f "proofs/${folder##*/}.json" ;; esac
    rm -rf "./$folder"
done
