#!/bin/sh
# kernel COMMAND...: do what a kernel would have done since the last connection, then run the command.

own=/var/lib/virtual-board
if [ -e $own/rebooting ]; then
    # A service's supervisor ends when its folder has gone.
    if [ -d /run/edgeprov ]; then rm -rf /run/edgeprov && sleep 3; fi
    rm -rf $own/rebooting /sys /tmp/*
    cp -RP $own/sys /sys
    cat /run/proc/sys/kernel/random/uuid >/proc/sys/kernel/random/boot_id
    sh /etc/init.d/rcS </dev/null >/dev/null
fi
for node in /sys/class/devfreq/*; do
    [ -f "$node/governor" ] || continue
    read -r governor <"$node/governor"
    if [ "$governor" = performance ]; then limit=max_freq; else limit=min_freq; fi
    cat "$node/$limit" >"$node/cur_freq"
done
for policy in /sys/devices/system/cpu/cpufreq/policy*; do
    [ -f "$policy/scaling_max_freq" ] || continue
    read -r limit <"$policy/scaling_max_freq" && read -r now <"$policy/scaling_cur_freq"
    [ "$now" -le "$limit" ] || echo "$limit" >"$policy/scaling_cur_freq"
done
exec "$@"
