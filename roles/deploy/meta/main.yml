---
galaxy_info:
  standalone: false
  description: Deploys to one wave of boards
