# shellcheck shell=sh
# release TOKEN: give up that lease.

rm -f "${shared_tmp:?}/edgeprov-lease.$1" "$shared_tmp/edgeprov-lapsed.$1"
