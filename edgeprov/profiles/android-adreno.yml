---
description: An Android device with an Adreno GPU
arch: arm64
engines: [paddle_lite]
opencl_device: Adreno
opencl_driver_advice: a system image that has Qualcomm's OpenCL driver
vars:
  edgeprov_system: android
virtual_devfreq:
  - {device: "1c00000.qcom,kgsl-3d0", governor: msm-adreno-tz, mhz: [200, 600]}
