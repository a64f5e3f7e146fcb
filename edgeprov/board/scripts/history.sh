# shellcheck shell=sh
# history PREFIX: say what each generation is, and how large each folder of the prefix.

cd "$1" || exit
for folder in generations/* generations/.new-* store/* store/.new-*; do
    [ -d "$folder" ] || continue
    say folder "$folder" "$(du -sk "$folder" 2>/dev/null | sed 's/[^0-9].*//')"
done
for folder in generations/*; do
    id=${folder##*/}
    [ ! -f "$folder/manifest.json" ] || say_lines manifest "$id" <"$folder/manifest.json"
    [ ! -f "$folder/.links" ] || say_lines links "$id" <"$folder/.links"
    [ ! -f "proofs/$id.json" ] || say_lines proofs "$id" <"proofs/$id.json"
done
