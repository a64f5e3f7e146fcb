---
- name: Try the new generation
  block:
    - name: Stage the generation
      edgeprov.lab.stage:

    - name: Set the governors
      edgeprov.lab.set_governors:

    - name: Run the smoke inference
      edgeprov.lab.prove:
  rescue:
    - name: Leave the board as it was
      edgeprov.lab.abandon:
        failure: "{{ ansible_failed_result }}"
