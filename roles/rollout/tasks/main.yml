---
- name: Plan the rollout  # noqa: run-once[task]
  edgeprov.lab.plan_rollout:
  run_once: true
  register: rollout_plan

- name: Deploy to canaries, and then in batches
  ansible.builtin.include_role:
    name: edgeprov.lab.deploy
    apply:
      tags: deploy
  loop: "{{ rollout_plan.waves }}"
