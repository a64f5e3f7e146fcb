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
        --with_cv=*) accept "$word" ;;
        --with_exception=*) accept "$word" ;;
        --arch=*) accept "$word" 'armv8|armv7hf|armv7|x86' ;;
        --toolchain=*) accept "$word" gcc ;;
        full_publish) last "$word" && kind=full ;;
        *) fail "unsupported argument \"$word\"" ;;
    esac
done
arch=$(value arch || echo armv8)
case $arch in
    armv8) compiler=aarch64-linux-gnu-g++ ;;
    armv7hf) compiler=arm-linux-gnueabihf-g++ ;;
    armv7) compiler=arm-linux-gnueabi-g++ ;;
    x86) compiler=g++ kind=full ;; # Upstream would also download libraries for this one.
esac
check
need cmake make git gcc g++ "${CXX:-$compiler}"
read -ra flags < <(sed -n 's/^set(CMAKE_CXX_FLAGS "[^ ]* \(.*\)")$/\1/p' cmake/postproject.cmake)
if on with_opencl; then need python && flags+=(-DLITE_WITH_OPENCL); fi
if on with_log; then flags+=(-DLITE_WITH_LOG); fi
if [[ $kind == full ]]; then
    git submodule update --init --recursive
    read -ra host_flags <<<"${CXXFLAGS:-}"
    "${CXX:-g++}" "${host_flags[@]}" -fsyntax-only third-party/protobuf-host/src/*/*/*/java/java_file.cc
fi
build=build.lite.linux.$arch.gcc$suffix inner=inference_lite_lib.armlinux.$arch$suffix
[[ $arch != x86 ]] || inner=inference_lite_lib
publish "$build" "$inner" so
tag=$(git describe --tags --exact-match || git log -1 --format=%h || true)
sed "s|@PADDLE_LITE_TAG@|$tag|" lite/core/version.h.in >"$build/version.h"
"${CXX:-$compiler}" "${flags[@]}" -shared -fPIC -fopenmp -I. -I"$build" lite/api/light_api.cc \
    lite/backends/opencl/cl_wrapper.cc -ldl -o "$build/$inner/cxx/lib/libpaddle_light_api_shared.so"
