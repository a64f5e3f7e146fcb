# shellcheck shell=sh
# release TOKEN: give up that lease.

rm -f "/tmp/edgeprov-lease.$1" "/tmp/edgeprov-lapsed.$1"
