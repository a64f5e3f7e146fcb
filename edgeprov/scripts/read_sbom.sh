# shellcheck shell=sh
# read_sbom PREFIX KEY...: report the bill of materials of each of those builds.

cd "$1/store" || exit
shift
for key; do [ ! -f "$key/bom.cdx.json" ] || emit_lines sbom "$key" <"$key/bom.cdx.json"; done
