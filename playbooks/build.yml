---
- name: Build for boards, without asking them
  hosts: boards
  gather_facts: false
  become: true  # Used only to install a builder's packages.
  tasks:
    - name: Validate the lab  # noqa: run-once[task]
      edgeprov.lab.validate:
      run_once: true

    - name: Assume what the inventory declares
      edgeprov.lab.assume:

    - name: Build the engines
      ansible.builtin.import_role:
        name: edgeprov.lab.engines

    - name: Report what could not be built
      edgeprov.lab.require_success:
