---
- name: Tune boards
  hosts: boards
  gather_facts: false
  become: true
  tasks:
    - name: Find out which machine each board is
      edgeprov.lab.identify:

    - name: Search for faster options
      edgeprov.lab.tune:
        job: "{{ _edgeprov_job }}"
