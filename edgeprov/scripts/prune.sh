# shellcheck shell=sh disable=SC2154
# prune prefix= owner= FOLDER...: delete those folders of the prefix, in that order.
# The user `owner` gets the files that are moved aside.

cd "$prefix" || exit
for folder; do
    [ "$folder" != "$(readlink current)" ] || die "$folder is live, so it cannot be deleted."
    delete_with_proofs "$folder"
done
