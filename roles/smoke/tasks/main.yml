---
- name: Connect
  ansible.builtin.import_tasks: ../../provision/tasks/connect.yml
  vars:
    _edgeprov_role: smoke

- name: Run the smoke test of each live engine
  edgeprov.lab.smoke:
  become: true  # Used only to store a verdict that has changed.
  register: edgeprov_result
  vars:
    _edgeprov_role: smoke
