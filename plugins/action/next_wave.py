"""Choose the boards whose turn it is, from how the earlier ones fared."""

from typing import Any

from ansible.plugins.action import ActionBase

from edgeprov.action import ROLLOUT, Result, say
from edgeprov.config.board import label
from edgeprov.rollout import Rollout


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        result: Result = super().run(tmp, task_vars)
        assert task_vars is not None
        hostvars = task_vars["hostvars"]

        def state(name: str) -> Any:
            return hostvars.raw_get(name)["ansible_facts"]["edgeprov"]

        rollout = Rollout.model_validate(task_vars["ansible_facts"][ROLLOUT])
        rollout.advance([name for name in rollout.wave if state(name)["went_live"]])
        for name in rollout.wave if len(rollout.kinds) > 1 else ():
            if name in rollout.canaries:
                virtual = state(name)["outcome"]["board"]["virtual"]
                say(f"{label(name, virtual)}: going ahead as the canary of its kind")
        return result | {"ansible_facts": {ROLLOUT: rollout.model_dump()}}
