# shellcheck shell=sh
# shellcheck disable=SC2154 # main.sh and lib/ set the variables.
# What edgeprov has installed, inside and outside its prefix.

probe_installation() {
    cd "$prefix" 2>/dev/null || return 0
    foreign=$(foreign_in_prefix "$prefix")
    [ -z "$foreign" ] || printf '%s\n' "$foreign" | emit_lines foreign
    if exists changes.tsv; then emit has_record true; fi
    [ ! -f changes.tsv ] || emit_lines changes <changes.tsv
    for_each_tree emit tree
    for folder in data/*; do
        if [ -d "$folder" ] && [ -w "$folder" ]; then emit data_folder "${folder#data/}"; fi
    done
    [ -n "$live" ] || return 0
    emit live "$live"
    [ ! -f "generations/$live/.links" ] || emit_lines live_link <"generations/$live/.links"
    emit_manifest "generations/$live" manifest.json
    file=generations/$live/env.sh
    if [ -f "$file" ] && [ -r "$file" ]; then emit_lines env.sh <"$file"; fi
    [ ! -f "proofs/$live.json" ] || emit_lines proofs <"proofs/$live.json"
}

probe_system_files() {
    for path; do
        case $path in /*) ;; *) path=${HOME-}/$path ;; esac
        [ ! -e "$path" ] || emit exists "$path"
        case ${path##*/} in
        *edgeprov*)
            lines='1,$'
            ! exists "$path" || is_own_file "$prefix" "$path" ||
                emit file_error "$path" "edgeprov needs this path, and did not make it. Rename it."
            ;;
        *)
            lines=$block
            if [ -f "$path" ] && error=$(block_error "$path") && [ -n "$error" ]; then
                emit file_error "$path" "$error"
            fi
            ;;
        esac
        # A reply loses its control characters, and a Windows line end must show as a difference.
        [ ! -f "$path" ] || sed -n "$lines{s/$cr/^M/g;p;}" "$path" | emit_lines text "$path"
    done
}
