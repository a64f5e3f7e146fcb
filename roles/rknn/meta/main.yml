---
galaxy_info:
  standalone: false
  description: Get RKNN's runtime and what its smoke inference needs
