# shellcheck shell=sh
# generations PREFIX: report each generation, and the size of each folder of the prefix.

cd "$1" || exit
emit_size() { emit folder "$1" "$(du -sk "$1" 2>/dev/null | sed 's/[^0-9].*//')"; }
for_each_tree emit_size
for folder in generations/*; do
    is_own_tree "$folder" || continue
    id=${folder##*/}
    emit_manifest "$folder" manifest "$id"
    [ ! -f "$folder/.links" ] || emit_lines links "$id" <"$folder/.links"
    [ ! -f "proofs/$id.json" ] || emit_lines proofs "$id" <"proofs/$id.json"
done
