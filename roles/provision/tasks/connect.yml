---
- name: Find out which machine the board is
  edgeprov.lab.identify:
  register: edgeprov_result
  tags: always

# Ansible names a shared connection after the address alone, and two sites can use one address.
- name: Keep the other tasks on this machine  # noqa: var-naming[no-role-prefix]
  ansible.builtin.set_fact:
    ansible_control_path_dir: "{{ ansible_facts._edgeprov_ssh.folder }}"
    ansible_ssh_args: >-
      {{ ansible_facts._edgeprov_ssh.arguments }}
      {{ lookup('config', 'ssh_args', plugin_type='connection', plugin_name='ssh') }}
  when: ansible_facts._edgeprov_ssh | length > 0
  no_log: true
  tags: always
