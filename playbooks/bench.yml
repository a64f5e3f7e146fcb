---
- name: Measure boards
  hosts: boards
  gather_facts: false
  become: true
  tasks:
    - name: Measure the engines
      edgeprov.lab.bench:
        job: "{{ _edgeprov_job }}"
