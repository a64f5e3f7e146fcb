---
galaxy_info:
  standalone: false
  description: Prove a new generation beside the live one, or leave the board as it was
