---
- name: Stop where all is in the cache
  ansible.builtin.meta: end_role
  when: ansible_facts.edgeprov.built

- name: Get and check the sources
  edgeprov.lab.gather:

- name: Build each engine
  ansible.builtin.include_role:
    name: edgeprov.lab.{{ item }}
    apply:
      tags: build
  loop: "{{ ansible_facts.edgeprov.engines }}"
