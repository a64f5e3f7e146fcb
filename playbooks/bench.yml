---
- name: Measure boards
  hosts: boards
  gather_facts: false
  become: true
  tasks:
    - name: Find out which machine each board is
      edgeprov.lab.identify:

    - name: Measure the engines
      edgeprov.lab.bench:
        job: "{{ _edgeprov_job }}"
