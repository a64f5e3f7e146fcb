# shellcheck shell=sh
# shellcheck disable=SC2154 # lib.sh sets tab.
# probe PREFIX LIBRARY PATH...: say all that a plan needs to know. Changes nothing.
# LIBRARY is the user's choice of OpenCL library, or empty. Each PATH is a place where a hook may
# be, or a sign of which hooks apply; relative ones are in the home folder.

export LC_ALL=C # Libraries are searched as bytes.
prefix=$1 chosen_library=$2 image=''
shift 2

# Without -F, with which BusyBox stops at the first NUL of a library.
holds() { if grep -q -e "$2" "$1" 2>/dev/null; then echo true; else echo false; fi; }

probe_android() {
    say abis "$(getprop ro.product.cpu.abilist)"
    say compatible "$(getprop ro.board.platform)"
    [ -e "$prefix" ] && [ ! -w "$prefix" ] || say privileged true
    # Its drivers change with the vendor's image, whose files all have one date.
    image=" in $(getprop ro.vendor.build.fingerprint)"
    if [ "$(id -u)" = 0 ]; then
        say root adbd
    elif su=$(command -v su) && [ "$(timeout 20 "$su" 0 sh -c 'id -u' </dev/null 2>/dev/null)" = 0 ]; then
        say root su
    fi
}

probe_system() {
    probe_identity
    say home "${HOME-}"
    say shell "${SHELL-}"
    say kernel "$(uname -rv)$image"
    say boot "$(first_line /proc/sys/kernel/random/boot_id)"
    say compiler "$(g++ --version 2>/dev/null | head -n 1)"
    for tree in /proc/device-tree /sys/firmware/devicetree/base; do
        [ -r $tree/compatible ] || continue
        texts <$tree/compatible | say_lines compatible
        break
    done
    existing=$prefix
    while [ ! -d "$existing" ]; do existing=$(dirname "$existing"); done
    say df "$(df -Pk "$existing" | tail -n 1)"
    say pam "$(holds /etc/pam.d/sshd pam_env)"
    without_block /etc/environment | grep -E '^(LD_LIBRARY|PKG_CONFIG)_PATH=' | say_lines vendor_env
}

probe_clocks() {
    for node in /sys/class/devfreq/*; do
        [ -f "$node/governor" ] || continue
        device=$(cd -P "$node/../.." && pwd)
        say devfreq "$device" "$(readlink "$device/driver" || true)" \
            "$(first_line "$node/governor")" "$(first_line "$node/cur_freq")"
    done
    for policy in /sys/devices/system/cpu/cpufreq/policy*; do
        [ -f "$policy/scaling_governor" ] || continue
        say cpufreq "$policy" \
            "$(first_line "$policy/scaling_governor")" "$(first_line "$policy/scaling_cur_freq")"
    done
}

probe_npus() {
    version=$(cat /sys/module/rknpu/version /sys/kernel/debug/rknpu/version /proc/rknpu/version \
        2>/dev/null | head -n 1)
    for device in /sys/devices/platform/*.npu; do
        [ ! -d "$device" ] || say npu "${device##*/}" "$(readlink "$device/driver" || true)" "$version"
    done
}

probe_abi() {
    library_folders | while IFS= read -r folder; do
        for library in libc.so.6:GLIBC 'libstdc++.so.6:GLIBCXX|CXXABI' libgcc_s.so.1:GCC; do
            file=$folder/${library%:*}
            [ -f "$file" ] || continue
            names=$(texts <"$file" | grep -E "^(${library#*:})_[0-9.]+\$" | one_line)
            say versions "$(elf_header "$file")" "$names"
        done
    done
}

# say_library ROLE FILE
say_library() {
    [ -f "$2" ] || return 0
    say library "$1" "$2" "$(elf_header "$2")" "$(wc -c <"$2") $(date -r "$2" +%s)" \
        "$(holds "$2" clCreateContext)" "$(holds "$2" OpenCL/vendors)"
}

probe_opencl() {
    say_library chosen "$chosen_library"
    library_folders | while IFS= read -r folder; do
        for file in "$folder"/libOpenCL.so.1 "$folder"/libOpenCL.so "$folder"/libmali.so.1 \
            "$folder"/libmali.so "$folder"/libmali-*.so "$folder"/libGLES_mali.so \
            "$folder"/libPVROCL.so; do
            say_library found "$file"
        done
    done
    for icd in /etc/OpenCL/vendors/*.icd; do
        name=$(first_line "$icd")
        name=${name%"$(printf '\r')"}
        case $name in
        /*) say_library icd "$name" ;;
        ?*) library_folders | while IFS= read -r folder; do say_library icd "$folder/$name"; done ;;
        esac
    done
}

damaged_files() (
    cd "$1" || exit 0
    for listing in .sha256 .links; do [ -f $listing ] || { echo $listing && exit; }; done
    sha256sum -c .sha256 2>/dev/null | sed -n 's/: FAILED.*//p'
    while IFS=$tab read -r name target; do
        [ "$(readlink "$name")" = "$target" ] || printf '%s\n' "$name"
    done <.links
)

probe_installation() {
    for tree in "$prefix"/store/* "$prefix"/generations/*; do
        if intact "$tree"; then
            say intact "${tree#"$prefix"/}"
        elif [ -d "$tree" ]; then
            damaged_files "$tree" | say_lines damaged "${tree#"$prefix"/}"
        fi
    done
    [ ! -f "$prefix/changes.tsv" ] || say_lines changes <"$prefix/changes.tsv"
    live=$(readlink "$prefix/current") || return 0
    say live "${live##*/}"
    for file in manifest.json env.sh; do
        [ ! -f "$prefix/$live/$file" ] || say_lines "$file" <"$prefix/$live/$file"
    done
    proofs=$prefix/proofs/${live##*/}.json
    [ ! -f "$proofs" ] || say_lines proofs <"$proofs"
}

probe_hooks() {
    for path; do
        case $path in /*) ;; *) path=${HOME-}/$path ;; esac
        [ -e "$path" ] || continue
        say exists "$path"
        [ -f "$path" ] || continue
        case ${path##*/} in
        *edgeprov*) cat "$path" ;;
        *) sed -n '/^# BEGIN edgeprov/,/^# END edgeprov/p' "$path" ;;
        esac | say_lines text "$path"
    done
}

for tool in sha256sum tar zcat od readlink sed; do
    command -v $tool >/dev/null || die "the board has no $tool; add it to the image"
done
[ -e /bin/sh ] || die "it has no /bin/sh; Android must be 10 or newer"
! on_android || probe_android
probe_system
probe_abi
probe_clocks
probe_npus
probe_opencl
probe_installation
probe_hooks "$@"
