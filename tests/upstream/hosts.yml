---
# A virtual board for each real source. PoCL has no half precision, and is slow.
boards:
  vars:
    edgeprov_board: rk3399
    edgeprov_virtual: true
    edgeprov_arch: arm64
    edgeprov_smoke_runs: 1
    edgeprov_smoke_timeout: 3600
    edgeprov_tengine_acl_fp16: false
    edgeprov_tengine_repeat_count: 1
    edgeprov_paddle_lite_precision: fp32
    edgeprov_paddle_lite_power_mode: unbound
  hosts:
    tengine: {edgeprov_engines: tengine}
    tengine-lite: {edgeprov_engines: tengine_lite}
    tengine-lite-opencl: {edgeprov_engines: tengine_lite, edgeprov_tengine_lite_backend: opencl}
    paddle-lite: {edgeprov_engines: paddle_lite}
    paddle-lite-full: {edgeprov_engines: paddle_lite, edgeprov_paddle_lite_publish: full}
