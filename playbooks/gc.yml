---
- name: Free space on boards
  hosts: boards
  gather_facts: false
  become: true
  tasks:
    - name: Delete old generations
      edgeprov.lab.gc:
