# shellcheck shell=sh
# shellcheck disable=SC2154 # base.sh sets shared_tmp.
# The board lock. This file runs before each script that needs the board to itself.
#
# A lease is a temporary file, which a running script touches every second. It expires a minute
# after the last touch, so a killed run needs no cleanup. A run writes its own file before it looks
# for others, so at most one of two runs continues.
# That needs neither flock nor root.

# mark_expired LEASE: in a sticky folder another user's file cannot be renamed, so a new one is made.
mark_expired() {
    set -- "$1" "$shared_tmp/edgeprov-lapsed.${1##*.}"
    mv -f "$1" "$2" 2>/dev/null || [ ! -e "$1" ] || [ -e "$2" ] || : >"$2"
}

# acquire_lease TOKEN OWNER DEAD: take the lock, or else report its owner and end the script. DEAD
# lists the tokens of runs that have ended. Their leases last only while one of their scripts runs.
acquire_lease() {
    lease=$shared_tmp/edgeprov-lease.$1
    if [ -e "$shared_tmp/edgeprov-lapsed.$1" ]; then
        cat >/dev/null
        die "The board lock expired after 60 seconds, and another run has used the board. Run the command again."
    fi
    if ! touched_within 45 "$lease"; then
        # This must work on a full disk too, where the owner's name does not fit.
        [ -e "$lease" ] || (umask 0 && : >"$lease" && { printf '%s\n' "$2" >>"$lease" || true; })
        touch -c "$lease"
        for other in "$shared_tmp"/edgeprov-lease.*; do
            case " $3 " in *" ${other##*.} "*) life=4 ;; *) life=60 ;; esac
            if [ "$other" = "$lease" ]; then
                continue
            elif touched_within $life "$other"; then
                rm -f "$lease"
                emit busy "${other##*.}" "$(head -n 1 "$other" 2>/dev/null)"
            elif [ $life = 4 ]; then
                rm -f "$other" 2>/dev/null || true
            else # That run may only be suspended. It must not continue with outdated facts.
                mark_expired "$other"
            fi
        done
        [ -e "$lease" ] || { cat >/dev/null && emit end true && exit; }
    fi
    touch -c "$lease"
    while sleep_one_second && kill -0 $$; do touch -c "$lease"; done </dev/null >/dev/null 2>&1 &
    toucher=$!
}

# stop_renewing_lease: runs at the end of a script. The lease stays valid for the next script.
stop_renewing_lease() { kill "$toucher" 2>/dev/null || true; }
