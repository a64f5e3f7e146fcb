# Written by `edgeprov tune`. `edgeprov provision` applies it to boards that are alike.
version: 1
made_for: {profile: rk3399, virtual: true, engine: acl, model: resnet18, sources: a0dce58ccbbfe0ad,
  driver: 652aaa49a8609c87}
options: {}
kernels: {sha256: 0fdf0f77626ce285d5356d2effbad10f144f7bd97fd39373e3819fa96bb57fdc,
  file: rk3399-virtual-acl-resnet18-398ae5da.tar.gz}
evidence:
  date: '2026-12-26'
  board: bench-01 (virtual board)
  device: PoCL on a CPU
  default:
    median_ms: 89.679
    rounds_ms: [85.6506, 90.0497, 91.9566, 90.0408, 88.8848]
    first_run_ms: 3575.957
  tuned:
    median_ms: 91.5658
    rounds_ms: [87.6721, 93.1031, 101.4984, 95.7247, 88.8641]
    first_run_ms: 817.5372
  inputs: 8
  max_error: 0.0
  candidates: []
