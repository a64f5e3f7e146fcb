---
# What the manual of 0.1.0 shows on a virtual board with acl.
board:
  - etc/init.d/S99edgeprov
  - etc/profile.d/edgeprov.sh
  - opt/edgeprov/changes.tsv
  - opt/edgeprov/current/acl-model
  - opt/edgeprov/current/acl-smoke
  - opt/edgeprov/current/acl/bom.cdx.json
  - opt/edgeprov/current/acl/include
  - opt/edgeprov/current/acl/lib/pkgconfig
  - opt/edgeprov/current/acl/licenses
  - opt/edgeprov/current/boot.sh
  - opt/edgeprov/current/env.sh
  - opt/edgeprov/current/instruments
  - opt/edgeprov/current/manifest.json
  - opt/edgeprov/current/opencl/libOpenCL.so
  - opt/edgeprov/current/with-env
  - opt/edgeprov/current/witness
  - opt/edgeprov/generations/ID
  - opt/edgeprov/proofs/ID.json
  - opt/edgeprov/store
board_variables: [EDGEPROV_ROOT, LD_LIBRARY_PATH, PKG_CONFIG_PATH]
