"""From an Ansible inventory and board profiles to validated boards."""
