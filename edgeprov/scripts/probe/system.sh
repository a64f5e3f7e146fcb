# shellcheck shell=sh
# shellcheck disable=SC2154 # main.sh and lib/ set the variables.
# The operating system, its file systems and its C libraries.

probe_android() {
    emit abis "$(getprop ro.product.cpu.abilist)"
    emit compatible "$(getprop ro.board.platform)"
    [ -e "$prefix" ] && [ ! -w "$prefix" ] || emit privileged true
    # Android's drivers change with the vendor's image, and all of its files have the same date.
    image=" in $(getprop ro.vendor.build.fingerprint)"
    if [ "$(id -u)" = 0 ]; then
        emit root adbd
    elif su=$(command -v su) && [ "$(timeout 20 "$su" 0 sh -c 'id -u' </dev/null 2>/dev/null)" = 0 ]; then
        emit root su
    fi
}

# emit_folder NAME FOLDER: report the folder's real path.
emit_folder() { if cd -P "$2" 2>/dev/null; then emit folder "$1" "$PWD"; fi; }

probe_mounts() (
    [ -r /proc/mounts ] || exit 0
    while IFS= read -r line; do emit mount "$line"; done </proc/mounts
    if [ -r /proc/cmdline ]; then emit kernel_command_line "$(first_line /proc/cmdline)"; fi
    emit_folder "$prefix" "$existing"
    emit_folder /etc /etc
    emit_folder "${HOME:-/}" "${HOME:-/}"
)

probe_system() {
    probe_identity
    emit user "$(id -un 2>/dev/null || true)"
    emit home "${HOME-}"
    emit shell "${SHELL-}"
    emit kernel "$(uname -rv)$image"
    emit boot "$(first_line /proc/sys/kernel/random/boot_id)"
    if python=$(command -v python3); then emit python "$(readlink -f "$python")"; fi
    emit compiler "$(g++ --version 2>/dev/null | head -n 1)"
    for tree in /proc/device-tree /sys/firmware/devicetree/base; do
        [ -r $tree/compatible ] || continue
        split_at_nul <$tree/compatible | emit_lines compatible
        break
    done
    existing=$prefix
    while [ ! -d "$existing" ]; do existing=$(dirname "$existing"); done
    emit df "$(df -Pk "$existing" | tail -n 1)"
    on_android || probe_mounts
    if sudo=$(command -v sudo.ws); then emit classic_sudo "$sudo"; fi
    emit pam "$(contains /etc/pam.d/sshd pam_env)"
    without_block /etc/environment | grep -E '^(LD_LIBRARY_|PKG_CONFIG_|PYTHON)PATH=' | emit_lines vendor_env
}

probe_abi() {
    library_folders | while IFS= read -r folder; do
        for library in libc.so.6:GLIBC 'libstdc++.so.6:GLIBCXX|CXXABI' libgcc_s.so.1:GCC; do
            file=$folder/${library%:*}
            [ -f "$file" ] || continue
            names=$(split_at_nul <"$file" | grep -E "^(${library#*:})_[0-9.]+\$" | one_line)
            emit versions "$(elf_header "$file")" "$names"
        done
    done
}
