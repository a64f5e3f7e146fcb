---
# The least that Ansible can do on each host.
- name: Do nothing
  hosts: boards
  gather_facts: false
  tasks:
    - name: Run an empty command
      ansible.builtin.raw: "true"
      changed_when: false
