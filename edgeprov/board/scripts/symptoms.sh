# shellcheck shell=sh
# symptoms LIBRARY...: say what `doctor` needs beyond the probe. Changes nothing.
# Each LIBRARY is one that the probe found.

export LC_ALL=C

say_user() {
    say user "$(id -un 2>/dev/null || id -u)"
    say groups "$(id -G)"
    [ ! -r /etc/group ] || say_lines group </etc/group
    for program in python3 scp; do say program $program "$(command -v $program || true)"; done
    for server in /usr/lib/openssh/sftp-server /usr/libexec/sftp-server /usr/libexec/*/sftp-server; do
        [ ! -x "$server" ] || say program sftp-server "$server"
    done
}

say_hardware() {
    for device in /sys/devices/platform/* /sys/bus/platform/devices/*; do
        case ${device##*/} in *gpu* | *mali* | *bifrost* | *kgsl-3d0 | *.npu) ;; *) continue ;; esac
        say device "${device##*/}" "$(readlink "$device/driver" || true)" \
            "$(for node in "$device"/drm/*; do [ ! -e "$node" ] || printf '%s ' "${node##*/}"; done)"
    done
    for node in /dev/mali0 /dev/kgsl-3d0 /dev/rknpu /dev/dri/card* /dev/dri/renderD*; do
        [ -e "$node" ] || continue
        if [ -r "$node" ] && [ -w "$node" ]; then usable=true; else usable=false; fi
        say node "$node" $usable "$(ls -dnL "$node")"
    done
    say gpuinfo "$(first_line /sys/class/misc/mali0/device/gpuinfo)"
    say kbase "$(cat /sys/module/*_kbase/version 2>/dev/null | head -n 1)"
    cat /sys/module/galcore/version /sys/kernel/debug/gc/version 2>/dev/null | say_lines galcore
}

say_system() {
    say machine "$(uname -m)"
    say now "$(date +%s)"
    say cores "$(grep -c '^processor' /proc/cpuinfo 2>/dev/null)"
    grep -E '^(MemTotal|MemAvailable|SwapTotal):' /proc/meminfo 2>/dev/null | say_lines memory
    { cat /var/log/kern.log; [ ! -e /dev/kmsg ] || dmesg; } 2>/dev/null |
        grep -E 'Galcore version|Killed process' | tail -n 20 | say_lines log
}

# say_version KIND FILE PATTERN: with the first text in it that matches.
say_version() {
    [ ! -f "$2" ] || say "$1" "$2" "$(texts <"$2" | grep -E "$3" | head -n 1)"
}

say_libraries() {
    for file; do
        say real "$file" "$(readlink -f "$file")"
    done
    for icd in /etc/OpenCL/vendors/*.icd; do
        [ ! -f "$icd" ] || say icd "$icd" "$(first_line "$icd")"
    done
    for file; do readlink -f "$file"; done | { grep -i 'mali[^/]*$' || true; } | {
        seen=:
        while IFS= read -r file; do
            case $seen in *":$file:"*) continue ;; esac
            seen=$seen$file:
            say_version mali "$file" '[rg][0-9]+p[0-9]-[0-9][0-9](rel|eac)[0-9]'
        done
    }
    library_folders | while IFS= read -r folder; do
        say_version rknn "$folder/librknnrt.so" 'librknnrt version: '
        # shellcheck disable=SC2016 # The dollars are the library's.
        say_version gal "$folder/libGAL.so" '\$VERSION\$'
    done
    for package in /usr/local/lib/python3*/*-packages/rknn_toolkit* "${HOME-}"/.local/lib/python3*/*/rknn_toolkit*; do
        [ ! -e "$package" ] || say toolkit "${package##*/}"
    done
}

say_user
say_hardware
say_system
say_libraries "$@"
