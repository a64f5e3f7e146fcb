---
- name: Test boards again
  hosts: boards
  gather_facts: false
  become: true
  tasks:
    - name: Find out which machine each board is
      edgeprov.lab.identify:

    - name: Run the smoke tests
      edgeprov.lab.smoke:
