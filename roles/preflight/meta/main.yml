---
galaxy_info:
  standalone: false
  description: Validate the lab, probe each board, and work out what must change
