"""Sort the boards that have something to deploy into kinds."""

from typing import Any

from ansible.plugins.action import ActionBase

from edgeprov.action import ROLLOUT, Result
from edgeprov.config.variables import read_boards
from edgeprov.hashing import fingerprint
from edgeprov.rollout import Rollout
from edgeprov.steps.run import State


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        result: Result = super().run(tmp, task_vars)
        assert task_vars is not None
        hosts = [task_vars["hostvars"].raw_get(name) for name in task_vars["ansible_play_hosts"]]
        boards, kinds = read_boards(hosts, task_vars, self._templar), {}
        for board, variables in zip(boards, hosts, strict=True):
            state = State.model_validate(variables["ansible_facts"]["edgeprov"])
            if state.sound_engines:
                keys = [build.key for build in state.outcome.builds]
                traits = [board.profile.name, board.settings.virtual, state.facts.kernel, keys]
                kinds[board.name] = fingerprint(traits)
        rollout = Rollout(
            kinds=kinds,
            batch_size=min(board.settings.batch_size for board in boards),
            failure_threshold=min(board.settings.failure_threshold for board in boards),
        )
        facts = {ROLLOUT: rollout.model_dump()}
        return result | {"ansible_facts": facts, "waves": list(range(rollout.most_waves))}
