# shellcheck shell=sh
# reboot: the connection may drop before this has answered.

trap '' HUP TERM
sync
if [ -x /sbin/reboot ]; then /sbin/reboot; else reboot; fi </dev/null
