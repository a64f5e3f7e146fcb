#!/bin/bash
# A stand-in, and no evidence that Paddle Lite works.
# shellcheck source=/dev/null disable=SC2034,SC2154 # Variables are shared with standin.sh.
. "$(dirname "$0")/standin.sh"
for word; do
    case $word in
        --with_opencl=*) accept "$word" ;;
        --with_extra=*) accept "$word" ;;
        --with_log=*) accept "$word" ;;
        --with_profile=*) accept "$word" ;;
        --with_precision_profile=*) accept "$word" ;;
        --with_cv=* | --with_exception=*) accept "$word" ;;
        --tiny_publish=*) accept "$word" ;;
        arm64) last "$word" ;;
        x86) last "$word" && kind=full ;;
        *) fail "unsupported argument \"$word\"" ;;
    esac
done
[[ $(value tiny_publish) != OFF ]] || kind=full
check
git submodule update --init --recursive
case $given in
    *arm64*) publish "build.macos.armmacos.armv8$suffix" "inference_lite_lib.armmacos.armv8$suffix" dylib ;;
    *x86*)
        publish "build.lite.x86$suffix" inference_lite_lib dylib
        mkdir -p "build.lite.x86$suffix/inference_lite_lib/third_party/mklml"
        ;;
    *) fail "no processor was named, so nothing was built" ;;
esac
