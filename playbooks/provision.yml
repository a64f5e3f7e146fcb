---
- name: Provision boards
  hosts: boards
  strategy: linear  # A wave must end before the next is chosen.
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

    - name: Build the engines
      ansible.builtin.import_role:
        name: edgeprov.lab.engines
      tags: build

    - name: Prove them on each board, and make them live
      ansible.builtin.import_role:
        name: edgeprov.lab.rollout
      tags: deploy

    - name: Stop where all went well
      ansible.builtin.meta: end_host
      when: ansible_facts.edgeprov.went_live and not ansible_facts.edgeprov.failures
      tags: always

    - name: Report what was held back
      edgeprov.lab.require_success:
      tags: always
