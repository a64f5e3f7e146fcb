---
- name: Choose the next wave  # noqa: run-once[task]
  edgeprov.lab.next_wave:
  run_once: true

# Even a skipped task costs a process for each host.
- name: Leave out the other boards
  ansible.builtin.meta: end_role
  when: inventory_hostname not in ansible_facts._edgeprov_rollout.wave

- name: Stage, prove and switch
  edgeprov.lab.deploy:
