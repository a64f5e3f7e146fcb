---
- name: Take boards back one generation
  hosts: boards
  gather_facts: false
  become: true
  tasks:
    - name: Switch to the previous generation
      edgeprov.lab.rollback:
