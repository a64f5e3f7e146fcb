# shellcheck shell=sh
# The age of a file, by the board's clock. That clock may jump either way.

age_of() {
    touched=$(date -r "$1" +%s 2>/dev/null) || return 1
    age=$(($(date +%s) - touched))
    echo "${age#-}"
}

# touched_within SECONDS FILE
touched_within() { age=$(age_of "$2") && [ "$age" -le "$1" ]; }
