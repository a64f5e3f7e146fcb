# shellcheck shell=sh disable=SC2154
# record_change prefix= KIND SUBJECT: add a line to the record of changes.

remember "$prefix" "$@"
