---
galaxy_info:
  standalone: false
  description: Give a board the OpenCL driver that it lacks
