---
galaxy_info:
  standalone: false
  description: Build Paddle Lite and what its smoke inference needs
