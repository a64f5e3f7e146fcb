---
- name: Get and check the sources
  edgeprov.lab.gather:

- name: Build each engine
  ansible.builtin.include_role:
    name: edgeprov.lab.{{ item }}
    apply:
      tags: build
  loop: "{{ ansible_facts.edgeprov.engines }}"
