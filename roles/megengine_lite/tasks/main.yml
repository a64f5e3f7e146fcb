---
- name: Build MegEngine Lite
  edgeprov.lab.build:
    engine: megengine_lite
  delegate_to: "{{ ansible_facts.edgeprov.build_host }}"
