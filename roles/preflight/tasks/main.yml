---
- name: Validate the lab  # noqa: run-once[task]
  edgeprov.lab.validate:
  run_once: true

- name: Probe the board
  edgeprov.lab.survey:
