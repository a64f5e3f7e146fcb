---
# Written by `python -m tools.generate`. Do not edit.
galaxy_info:
  standalone: false
  description: Provision the engines, the governors, the environment and the applications
    of a board
