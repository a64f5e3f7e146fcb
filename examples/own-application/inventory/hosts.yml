---
boards:
  hosts:
    sorter-01:
      edgeprov_board: rk3399
      edgeprov_virtual: true
      edgeprov_release: bookworm
  vars:
    edgeprov_engines: [tflite]
    edgeprov_tflite_python: "3.11"
    edgeprov_gpu_mhz: 600
    edgeprov_apps:
      # Class 285 is the right answer for the built-in model's picture of a cat.
      sorter:
        files: ../build/sorter
        check: ./sorter --expect 285
        service: ./sorter --forever
      classify:
        files: ../classify.py
        check: ./classify.py --expect 285
