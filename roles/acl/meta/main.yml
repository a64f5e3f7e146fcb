---
galaxy_info:
  standalone: false
  description: Build Compute Library and what its smoke inference needs
