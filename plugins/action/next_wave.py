"""Choose the boards to deploy next, from the results of the earlier ones."""

from typing import Any

from ansible.plugins.action import ActionBase

from edgeprov.ansible_api.action import Result, show_progress
from edgeprov.ansible_api.protocol import ROLLOUT_FACT, STATE_FACT
from edgeprov.config.board import label
from edgeprov.plan.rollout import Rollout


class ActionModule(ActionBase):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        result: Result = super().run(tmp, task_vars)
        assert task_vars is not None
        hostvars, not_failed = task_vars["hostvars"], set(task_vars["ansible_play_hosts"])

        def state(name: str) -> Any:
            return hostvars.raw_get(name)["ansible_facts"][STATE_FACT]

        rollout = Rollout.model_validate(task_vars["ansible_facts"][ROLLOUT_FACT])
        # A board whose edgeprov_after_deploy tasks failed counts as failed, though it went live.
        live = [name for name in rollout.wave if name in not_failed and state(name)["went_live"]]
        rollout.advance([name for name in live if not state(name)["has_hung"]])
        for name in rollout.wave:
            if name in rollout.canaries and len(rollout.kinds) > 1:
                virtual = state(name)["outcome"]["board"]["virtual"]
                show_progress(f"{label(name, virtual)}: deploying first, as the canary of its kind")
        return result | {"ansible_facts": {ROLLOUT_FACT: rollout.model_dump()}}
