# shellcheck shell=sh
# deactivate PREFIX: leave the board with no live generation, as it was before its first switch.

[ -z "$(live_generation "$1")" ] || rm "$1/current"
sync
