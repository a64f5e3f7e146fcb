# shellcheck shell=sh
# discard PREFIX: remove the generations that never went live.

for generation in "$1"/generations/*; do
    id=${generation##*/}
    [ -f "$1/proofs/$id.json" ] || [ "$(readlink "$1/current")" = "generations/$id" ] ||
        rm -rf "$generation"
done
