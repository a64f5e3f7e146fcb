# shellcheck shell=sh disable=SC2154
# deactivate prefix=: leave the board with no live generation, as it was before its first switch.

[ -z "$(live_generation "$prefix")" ] || rm "$prefix/current"
sync
