---
galaxy_info:
  standalone: false
  description: Build Tengine Lite and what its smoke inference needs
