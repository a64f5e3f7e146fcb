---
- name: Switch to the generation
  edgeprov.lab.switch:

- name: Read the board back
  edgeprov.lab.confirm:
