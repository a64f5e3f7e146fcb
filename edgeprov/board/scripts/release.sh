# shellcheck shell=sh
# release TOKEN: give up that lease.

rm -f "/tmp/edgeprov-lease.$1"
