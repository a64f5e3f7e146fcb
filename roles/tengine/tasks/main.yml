---
- name: Build classic Tengine
  edgeprov.lab.build:
    engine: tengine
  delegate_to: "{{ ansible_facts.edgeprov.build_host }}"
