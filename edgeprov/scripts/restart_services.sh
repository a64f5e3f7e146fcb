# shellcheck shell=sh
# shellcheck disable=SC2154 # lib/services.sh sets services.
# restart_services ROOT USER NAME...: stop every service, and start those of the generation ROOT.

root=$1 user=$2
shift 2

stop_services() {
    if [ -d /run/systemd/system ]; then systemctl stop 'edgeprov-app@*.service'; fi
    rm -f "$services"/*/run
    for folder in "$services"/*; do
        while is_supervised "$folder"; do sleep 1 && rm -f "$folder/run"; done
    done
    # A program is left if all processes of its supervisor were killed.
    for process in $(processes_of ''); do kill -9 "$process" 2>/dev/null || true; done
    for folder in "$services"/*; do
        [ -d "$folder" ] || continue
        (cd "$folder" && rm -f alive state state.new group pause log log.old last flood)
        rmdir "$folder" 2>/dev/null || true
    done
    rmdir "$services" 2>/dev/null || true
}

# NAME has only letters, digits, dashes and underscores.
start_service() (
    if [ -d /run/systemd/system ]; then exec systemctl start --no-block "edgeprov-app@$1.service"; fi
    mkdir -p "$services/$1"
    cd "$root" || exit
    command="exec /bin/sh ./supervisor.sh $1 log"
    if [ "$(id -un)" = "$user" ]; then
        set -- /bin/sh -c "$command"
    else
        chown "$user" "$services/$1"
        set -- su -s /bin/sh -c "$command" "$user"
    fi
    # shellcheck disable=SC2046 # With no setsid, the supervisor starts and logs the error.
    $(command -v setsid) "$@" </dev/null >/dev/null 2>&1 &
)

stop_services
for name; do start_service "$name"; done
