# shellcheck shell=sh
# digest FILE...: say each one's hash.

for file; do say digest "$(sha256sum <"$file")"; done
