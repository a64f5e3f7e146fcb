# A stand-in, and no evidence that Paddle Lite works.
# What the three shell scripts share. It refuses much that upstream would silently ignore.
# shellcheck shell=bash
set -e
fail() { echo "Error: $*" >&2 && exit 1; }
[[ $0 != /* && -f lite/tools/standin.sh ]] || fail "run this from the root, by a relative path"
[[ $PWD != *" "* ]] || fail "the source's path has a space"
[[ ${LITE_BUILD_THREADS:-4} =~ ^[1-9][0-9]*$ ]] || fail "LITE_BUILD_THREADS is not a number"
given="$*" settings=" with_log=ON " suffix="" kind=tiny

# accept --NAME=VALUE [VALUES]: the last value given for a name counts.
accept() {
    [[ ${1#*=} =~ ^(${2:-ON|OFF})$ ]] || fail "unsupported value in \"$1\""
    settings=" ${1#--}$settings"
}
value() { local rest=${settings#* "$1"=} && [[ $rest != "$settings" ]] && echo "${rest%% *}"; }
on() { [[ $(value "$1") == ON ]]; }
last() { [[ $given == "$1" || $given == *" $1" ]] || fail "$1 must be the last argument"; }
need() { for tool; do command -v "$tool" >/dev/null || fail "$tool: command not found"; done; }

check() {
    if on with_opencl; then suffix=.opencl; fi
    if on with_profile || on with_precision_profile; then
        [[ $kind == full ]] || fail "profiling needs the full build"
    fi
}

# publish BUILD_FOLDER INNER_FOLDER EXTENSION: the libraries are text that lists the arguments.
publish() {
    rm -rf "$1" && mkdir -p "$1/$2"/cxx/{include,lib} && cp lite/api/paddle_*.h "$1/$2/cxx/include"
    local names=("light_api_shared.$3") name
    [[ $kind == tiny ]] || names+=("full_api_shared.$3" api_{light,full}_bundled.a)
    for name in "${names[@]}"; do echo "stand-in$suffix: $given" >"$1/$2/cxx/lib/libpaddle_$name"; done
}
