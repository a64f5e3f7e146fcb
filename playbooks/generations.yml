---
- name: List the boards' generations
  hosts: boards
  gather_facts: false
  become: true
  vars:
    _edgeprov_needs_lock: false
  tasks:
    - name: Read the generations
      edgeprov.lab.generations:
