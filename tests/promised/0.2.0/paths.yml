---
# What the manual of 0.2.0 adds, for a virtual board with acl, the model light and the app sorter.
board:
  - opt/edgeprov/booted
  - opt/edgeprov/current/adapter
  - opt/edgeprov/current/apps/sorter/sorter
  - opt/edgeprov/current/models/acl/light
  - opt/edgeprov/current/services
  - opt/edgeprov/current/supervisor.sh
  - run/edgeprov/sorter/log
sdk:
  - bin/c++
  - bin/cc
  - engines/acl/include
  - engines/acl/lib/pkgconfig/arm_compute.pc
  - env.sh
  - toolchain.cmake
sdk_variables: [AR, CC, CMAKE_TOOLCHAIN_FILE, CXX, EDGEPROV_SDK, PKG_CONFIG_LIBDIR, RANLIB, STRIP]
