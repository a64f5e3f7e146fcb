---
# yaml-language-server: $schema=../../edgeprov.schema.json#/$defs/Variables
# Settings for every board. A host's own variables beat these, and these beat its profile's.
edgeprov_gpu_governor: performance
# edgeprov_cpu_governor: performance
# edgeprov_acl_version: "24.11"
