---
- name: Check the OpenCL driver
  edgeprov.lab.install_driver:
