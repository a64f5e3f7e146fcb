#!/bin/bash
# A stand-in, and no evidence that MegEngine Lite works. Its name says which system it builds for.
set -eu
case "$0 $*" in
    *linux*" -a arm64-v8a") system=gnu-linux compiler=aarch64-linux-gnu-gcc ;;
    *linux*" -a armeabi-v7a-hardfp") system=gnu-linux compiler=arm-linux-gnueabihf-gcc ;;
    *android*" -a arm64-v8a") system=android compiler=$(echo "$NDK_ROOT"/*/llvm/*/*/bin/aarch64*-clang) ;;
    *) echo "Error: unsupported arguments: $*" && exit 1 ;;
esac
hash cmake ninja
sources=(lite/src/mge/*.c) installed=build_dir/$system/$2/Release/install/lite
if [[ ${EXTRA_CMAKE_ARGS-} == *-DLITE_BUILD_WITH_RKNPU=ON* ]]; then sources+=(lite/src/rknn/*.c); fi
mkdir -p "$installed/lib/arm"
cp -r lite/include lite/lite-c/include "$installed"
"$compiler" -shared -fPIC -DVERSION='""' -I"$installed/include" "${sources[@]}" -lm \
    -o "$installed/lib/arm/liblite_shared.so"
