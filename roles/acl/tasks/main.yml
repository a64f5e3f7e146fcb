---
- name: Build Compute Library
  edgeprov.lab.build:
    engine: acl
