---
- name: Leave boards as they were before edgeprov
  hosts: boards
  gather_facts: false
  become: true
  vars:
    _edgeprov_needs_lock: false
  tasks:
    - name: Find out which machine each board is
      edgeprov.lab.identify:

    - name: Undo every recorded change
      edgeprov.lab.remove:
