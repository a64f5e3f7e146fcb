# Written by `edgeprov tune`. `edgeprov provision` applies it to boards that are alike.
version: 1
made_for:
  profile: rk3399
  virtual: true
  engine: acl
  model: resnet18
  sources: a0dce58ccbbfe0ad
  driver: 82868b3e6abb4fc1
options: {}
kernels:
  sha256: 6b7fc353880941ef87a2b9ac46da41f681f438b2659dae232eef1d56847d26af
  file: rk3399-virtual-acl-resnet18-6430ddd9.tar.gz
evidence:
  date: '2027-01-02'
  board: bench-01 (virtual board)
  device: PoCL on a CPU
  default:
    median_ms: 38.8036
    rounds_ms:
      - 37.2136
      - 39.3603
      - 38.4424
      - 39.2639
      - 39.0975
    first_run_ms: 1225.948
  tuned:
    median_ms: 38.8463
    rounds_ms:
      - 39.4
      - 39.7721
      - 38.2233
      - 38.8212
      - 38.3559
    first_run_ms: 390.45
  inputs: 8
  max_error: 0.0
  candidates: []
