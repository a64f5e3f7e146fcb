---
galaxy_info:
  standalone: false
  description: Build MegEngine Lite and what its smoke inference needs
