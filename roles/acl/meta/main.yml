---
galaxy_info:
  standalone: false
  description: Build Arm Compute Library and what its smoke inference needs
