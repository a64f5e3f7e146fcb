# shellcheck shell=sh disable=SC2154
# discard prefix=: remove the generations that never went live.

for generation in "$prefix"/generations/*; do
    id=${generation##*/}
    if [ ! -f "$prefix/proofs/$id.json" ] && [ "$(live_generation "$prefix")" != "$id" ]; then
        delete_tree "$generation"
    fi
done
