---
description: An Android device with a PowerVR GPU
arch: arm64
engines: [paddle_lite]
opencl_device: PowerVR
opencl_driver_advice: a system image that has Imagination's OpenCL driver
vars:
  edgeprov_system: android
