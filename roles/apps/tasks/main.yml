---
- name: Install the applications
  ansible.builtin.import_role:
    name: edgeprov.lab.provision
    tasks_from: converge.yml
  vars:
    _edgeprov_role: apps
