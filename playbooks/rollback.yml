---
- name: Take boards back one generation
  hosts: boards
  gather_facts: false
  become: true
  vars:
    _edgeprov_needs_lock: false
  tasks:
    - name: Find out which machine each board is
      edgeprov.lab.identify:

    - name: Switch to the previous generation
      edgeprov.lab.rollback:
        job: "{{ _edgeprov_job | default('') }}"
