---
galaxy_info:
  standalone: false
  description: Build TensorFlow Lite and what its smoke inference needs
