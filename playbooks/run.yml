---
- name: Run a user's program on boards
  hosts: boards
  gather_facts: false
  tasks:
    - name: Find out which machine each board is
      edgeprov.lab.identify:

    - name: Run the program
      edgeprov.lab.run:
        job: "{{ _edgeprov_job }}"
