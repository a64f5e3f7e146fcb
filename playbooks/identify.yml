---
- name: Identify the boards of one worker
  hosts: boards
  gather_facts: false
  vars:
    _edgeprov_needs_lock: false
  tasks:
    - name: Find out which machine each board is
      edgeprov.lab.identify:
      tags: always
