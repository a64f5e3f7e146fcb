#!/bin/sh
# kernel COMMAND...: do what a kernel would have done since the last connection, then run the command.

for node in /sys/class/devfreq/*; do
    [ -f "$node/governor" ] || continue
    read -r governor <"$node/governor"
    if [ "$governor" = performance ]; then limit=max_freq; else limit=min_freq; fi
    cat "$node/$limit" >"$node/cur_freq"
done
exec "$@"
