---
# Written by `python -m tools.generate`. Do not edit.
galaxy_info:
  standalone: false
  description: Set the GPU, CPU, memory and NPU governors and fixed clocks, now and at
    every boot
