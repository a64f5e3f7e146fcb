---
description: Rockchip RK3399, Mali-T860 MP4
compatible: ["rockchip,rk3399", "rockchip,rk3399pro"]
arch: arm64
engines: [acl, tengine, paddle_lite]
gpu: Mali-T860
opencl_device: Mali
opencl_driver_advice: >-
  Rockchip's libmali-midgard-t86x, of the same release (r14p0 or r18p0) as
  /sys/module/midgard_kbase/version, on a vendor kernel
virtual_devfreq:
  - {device: ff9a0000.gpu, mhz: [200, 300, 400, 600, 800]}
  - {device: dmc, governor: dmc_ondemand, mhz: [328, 416, 666, 856]}
virtual_cpu_mhz: {0: 1416, 4: 1800}
