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
        --with_java=*) accept "$word" ;;
        --arch=*) accept "$word" 'armv8|armv7' ;;
        --toolchain=*) accept "$word" 'gcc|clang' ;;
        --android_stl=*) accept "$word" 'c[+][+]_static|c[+][+]_shared' ;;
        --android_api_level=*) accept "$word" '2[1-9]|3[0-9]' ;;
        full_publish) last "$word" && kind=full ;;
        *) fail "unsupported argument \"$word\"" ;;
    esac
done
check
[[ -d ${NDK_ROOT:-} ]] || fail "Must set ANDROID_NDK or env NDK_ROOT"
[[ $NDK_ROOT =~ android-ndk-r[0-9]{2} ]] || exit 1 # Upstream says nothing either.
[[ $(value with_java) == OFF ]] || need javac
if [[ $kind == full ]]; then git submodule update --init --recursive; fi
arch=$(value arch || echo armv8)
publish "build.lite.android.$arch.$(value toolchain || echo gcc)" "inference_lite_lib.android.$arch$suffix" so
compiler=$(echo "$NDK_ROOT"/*/llvm/*/*/bin/aarch64*-clang++)
[[ $arch == armv8 && -x $compiler ]] || exit 0
sed "s|@PADDLE_LITE_TAG@||" lite/core/version.h.in >version.h
"$compiler" -shared -fPIC -DLITE_WITH_OPENCL -D'omp_set_num_threads(n)=' -D_OMP_H -I. lite/api/light_api.cc \
    lite/backends/opencl/cl_wrapper.cc -ldl -o build.lite.android.*/*/cxx/lib/libpaddle_light_api_shared.so
