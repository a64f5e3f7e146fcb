---
- name: Run a user's program on boards
  hosts: boards
  gather_facts: false
  tasks:
    - name: Run the program
      edgeprov.lab.run:
        job: "{{ _edgeprov_job }}"
