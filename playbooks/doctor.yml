---
- name: Check boards
  hosts: boards
  gather_facts: false
  become: true
  tasks:
    - name: Find out which machine each board is
      edgeprov.lab.identify:

    - name: Check each part from the hardware to the engines
      edgeprov.lab.doctor:
        job: "{{ _edgeprov_job }}"
