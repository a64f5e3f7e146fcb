---
- name: Build Compute Library
  edgeprov.lab.build:
    engine: acl
  delegate_to: "{{ ansible_facts.edgeprov.build_host }}"
