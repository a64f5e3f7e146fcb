---
galaxy_info:
  standalone: false
  description: Build classic Tengine and what its smoke inference needs
