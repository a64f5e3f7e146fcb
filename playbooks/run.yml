---
- name: Run a user's program on boards
  hosts: boards
  gather_facts: false
  tasks:
    - name: Run the program
      edgeprov.lab.run:
        packed: "{{ _edgeprov_job }}"
