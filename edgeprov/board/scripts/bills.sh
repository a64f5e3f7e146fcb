# shellcheck shell=sh
# bills PREFIX KEY...: the bill of materials of each of those builds.

cd "$1/store" || exit
shift
for key; do say_lines bill "$key" <"$key/bom.cdx.json"; done
