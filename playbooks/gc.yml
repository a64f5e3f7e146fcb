---
- name: Free space on boards
  hosts: boards
  gather_facts: false
  become: true
  tasks:
    - name: Find out which machine each board is
      edgeprov.lab.identify:

    - name: Delete old generations
      edgeprov.lab.gc:
