#!/bin/bash
# A stand-in for tests, and no evidence that Tengine works.
# It refuses keys and values that the real script would pass over. It is laxer in one way: the
# ACL plug-in also compiles for x86, so that tests can run it without an Arm machine.
fail() { echo "stand-in: $*"; exit 1; }
[[ -f $1 && ${2:-4} =~ ^[1-9][0-9]*$ && $# -le 2 ]] || fail "usage: $0 CONFIG [JOBS]"
known='ARCH_TYPE|CROSS_COMPILE|EMBEDDED_CROSS_PATH|CONFIG_OPT_CFLAGS|BUILD_(SERIALIZER|ACL|TOOLS)'
known+='|PROTOBUF_(LIB|INCLUDE)_PATH|ACL_ROOT|OPEN_BLAS|export (C|CXX|LD)FLAGS'
grep -Ev "^(#|$|($known)=)" "$1" && fail "unknown key in $1"
# shellcheck source=/dev/null
source "$1" || fail "cannot read $1"
[[ $BUILD_SERIALIZER,$BUILD_ACL,${BUILD_TOOLS:-n},${OPEN_BLAS:-n} == [yn],[yn],n,n ]] ||
    fail "BUILD_SERIALIZER and BUILD_ACL take y or n; BUILD_TOOLS and OPEN_BLAS take n"
[[ $PWD$ACL_ROOT$PROTOBUF_LIB_PATH$PROTOBUF_INCLUDE_PATH != *' '* ]] || fail "a path has a space"
[[ $BUILD_SERIALIZER == n || ($PROTOBUF_LIB_PATH && $PROTOBUF_INCLUDE_PATH) ]] ||
    fail "the serializer needs both protobuf paths"
PATH=${EMBEDDED_CROSS_PATH:+$EMBEDDED_CROSS_PATH:}$PATH
case $ARCH_TYPE,$("${CROSS_COMPILE}g++" -dumpmachine) in
    Arm64,aarch64-* | Arm32,arm-* | x86,x86_64-*) ;;
    *) fail "ARCH_TYPE=$ARCH_TYPE does not suit ${CROSS_COMPILE}g++" ;;
esac
[[ ! -e .git ]] || git rev-parse HEAD || fail "git cannot name the commit"
cmake -S . -B build -DCMAKE_C_COMPILER="${CROSS_COMPILE}gcc" \
    -DCMAKE_CXX_COMPILER="${CROSS_COMPILE}g++" -DCONFIG_OPT_CFLAGS="$CONFIG_OPT_CFLAGS" \
    -DBUILD_SERIALIZER="$BUILD_SERIALIZER" -DBUILD_ACL="$BUILD_ACL" -DACL_ROOT="$ACL_ROOT" \
    -DPROTOBUF_LIB_PATH="$PROTOBUF_LIB_PATH" -DPROTOBUF_INCLUDE_PATH="$PROTOBUF_INCLUDE_PATH" ||
    fail "cmake failed"
make -C build -j"${2:-4}" install || fail "make failed"
echo "Build Sucessed"
