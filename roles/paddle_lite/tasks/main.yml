---
- name: Build Paddle Lite
  edgeprov.lab.build:
    engine: paddle_lite
  delegate_to: "{{ ansible_facts.edgeprov.build_host }}"
