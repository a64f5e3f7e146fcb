---
galaxy_info:
  standalone: false
  description: Get every source, then build each of a board's engines
