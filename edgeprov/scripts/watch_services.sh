# shellcheck shell=sh
# shellcheck disable=SC2154 # lib/services.sh sets services.
# watch_services SECONDS NAME...: wait until those services have run that long, or until one exits.
# Then report their state, and the end of their output. Changes nothing.

seconds=$1 patience=60
shift

all_have_started() { for name; do [ -f "$services/$name/state" ] || return 1; done; }

one_has_exited() {
    for name; do
        { read -r _ _ exits _ <"$services/$name/state"; } 2>/dev/null || exits=unknown
        [ "$exits" = 0 ] || return 0
    done
    return 1
}

until all_have_started "$@" || [ $patience = 0 ]; do
    patience=$((patience - 1))
    sleep 1
done
# A supervisor needs up to a second to see that its program has exited.
until one_has_exited "$@" || [ "$seconds" -lt 0 ]; do
    seconds=$((seconds - 1))
    sleep 1
done

emit_services
