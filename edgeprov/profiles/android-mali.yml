---
description: An Android device with a Mali GPU
arch: arm64
engines: [paddle_lite]
opencl_device: Mali
opencl_driver_advice: a system image that has Arm's OpenCL driver
vars:
  edgeprov_system: android
