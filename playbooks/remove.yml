---
- name: Leave boards as they were before edgeprov
  hosts: boards
  gather_facts: false
  become: true
  tasks:
    - name: Undo every recorded change
      edgeprov.lab.remove:
