---
# Every role that changes a board runs this file. _edgeprov_role says which parts it manages.
- name: Validate the variables, and prepare the controller  # noqa: run-once[task]
  edgeprov.lab.validate:
  run_once: true
  tags: always

- name: Connect
  ansible.builtin.import_tasks: connect.yml

- name: Probe the board, and plan its changes
  edgeprov.lab.plan:
  become: true  # Used only if the login user cannot do the work.
  register: edgeprov_result
  tags: always

# A skipped task costs a process for each host, and `meta` costs none.
- name: Finish here if there is nothing to change
  ansible.builtin.meta: end_role
  when: not ansible_facts.edgeprov.pending
  tags: always

- name: Change the board
  ansible.builtin.include_tasks: change.yml
  tags: always
