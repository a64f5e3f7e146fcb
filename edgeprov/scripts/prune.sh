# shellcheck shell=sh
# shellcheck disable=SC2034 # lib/deleting.sh reads owner.
# prune PREFIX OWNER FOLDER...: delete those folders of the prefix, in that order.
# The user OWNER gets the files that are moved aside.

cd "$1" || exit
owner=$2
shift 2
for folder; do
    [ "$folder" != "$(readlink current)" ] || die "$folder is live, so it cannot be deleted."
    delete_with_proofs "$folder"
done
