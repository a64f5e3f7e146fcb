---
- name: Get RKNN's runtime
  edgeprov.lab.build:
    engine: rknn
  delegate_to: "{{ ansible_facts.edgeprov.build_host }}"
