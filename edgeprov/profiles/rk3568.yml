---
description: Rockchip RK3568 or RK3566, Mali-G52
compatible: ["rockchip,rk3568", "rockchip,rk3566"]
arch: arm64
gpu: Mali-G52
opencl_device: Mali
opencl_driver_advice: Rockchip's libmali-bifrost-g52 (g2p0 or g13p0), on a vendor kernel
virtual_devfreq:
  - {device: fde60000.gpu, mhz: [200, 300, 400, 600, 700, 800]}
  - {device: fde40000.npu, governor: rknpu_ondemand, mhz: [200, 297, 400, 600, 700, 800, 900]}
virtual_cpu_mhz: {0: 1992}
vars:
  edgeprov_rknn_platform: rk3568
