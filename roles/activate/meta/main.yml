---
galaxy_info:
  standalone: false
  description: Make a proved generation live, for logins, services and later boots
