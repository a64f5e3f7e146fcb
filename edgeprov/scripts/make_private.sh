# shellcheck shell=sh
# make_private PREFIX OWNER PATH...: let only root and that user read those paths of the prefix.

cd "$1" || exit
owner=$2
shift 2
for path; do
    if [ ! -e "$path" ] || [ -L "$path" ]; then continue; fi
    chmod go= "$path"
    [ -z "$owner" ] || chown "$owner" "$path"
done
