---
- name: Provision boards
  hosts: boards
  gather_facts: false  # A board need not have Python.
  become: true  # Used only to write, and only where the login user cannot.
  tasks:
    - name: Find out what must change
      ansible.builtin.import_role:
        name: edgeprov.lab.preflight
      tags: always

    # Even a skipped task costs a process for each host.
    - name: Stop where there is nothing to do
      ansible.builtin.meta: end_host
      when: ansible_check_mode or not ansible_facts.edgeprov.outcome.board.changes
      tags: always

    - name: Provide OpenCL
      ansible.builtin.import_role:
        name: edgeprov.lab.opencl
      tags: deploy

    - name: Build the engines
      ansible.builtin.import_role:
        name: edgeprov.lab.engines
      tags: build

    - name: Prove the new generation
      ansible.builtin.import_role:
        name: edgeprov.lab.trial
      tags: deploy

    - name: Make it live
      ansible.builtin.import_role:
        name: edgeprov.lab.activate
      tags: deploy

    - name: Report what could not be built, in a run that only builds
      edgeprov.lab.require_builds:
      tags: [never, build]
