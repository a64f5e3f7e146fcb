---
- name: Prove boards again
  hosts: boards
  gather_facts: false
  become: true
  tasks:
    - name: Run the smoke inferences
      edgeprov.lab.smoke:
