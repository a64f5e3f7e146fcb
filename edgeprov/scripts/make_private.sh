# shellcheck shell=sh disable=SC2154
# make_private prefix= owner= PATH...: let only root and that user read those paths of the prefix.

cd "$prefix" || exit
for path; do
    if [ ! -e "$path" ] || [ -L "$path" ]; then continue; fi
    chmod go= "$path"
    [ -z "$owner" ] || chown "$owner" "$path"
done
