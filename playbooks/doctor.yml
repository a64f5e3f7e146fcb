---
- name: Examine boards
  hosts: boards
  gather_facts: false
  become: true
  tasks:
    - name: Walk the chain
      edgeprov.lab.doctor:
        job: "{{ _edgeprov_job }}"
