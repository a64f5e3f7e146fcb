---
# Written by `python -m tools.generate`. Do not edit.
galaxy_info:
  standalone: false
  description: Install your own applications, run their checks and start their services
