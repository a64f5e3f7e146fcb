---
galaxy_info:
  standalone: false
  description: Deploys to a canary of each kind, and then in batches
