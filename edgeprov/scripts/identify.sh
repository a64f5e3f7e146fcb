# shellcheck shell=sh
# identify: report which running machine this is. Changes nothing.

emit_machine
