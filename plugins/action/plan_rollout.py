"""Sort the boards that have something to deploy into kinds."""

from typing import Any

from ansible.plugins.action import ActionBase

from edgeprov.ansible_api.action import Result
from edgeprov.ansible_api.protocol import ROLLOUT_FACT, STATE_FACT
from edgeprov.plan.rollout import Rollout
from edgeprov.steps.state import State
from edgeprov.util.hashing import fingerprint


class ActionModule(ActionBase):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        result: Result = super().run(tmp, task_vars)
        assert task_vars is not None
        states = {}
        for name in task_vars["ansible_play_batch"]:
            # A host that a `when` keeps out of the role has no state, or an earlier role's.
            fact = task_vars["hostvars"].raw_get(name)["ansible_facts"].get(STATE_FACT, {})
            if fact.get("pending") and not fact["went_live"]:
                states[name] = State.model_validate(fact)
        # The new boards' first generations have a rollout of their own, before the main one.
        states = {name: state for name, state in states.items() if state.deferred} or states
        skipped = {}
        if earlier := task_vars["ansible_facts"].get(ROLLOUT_FACT):
            skipped = Rollout.model_validate(earlier).still_skipped(states)
        rollout = Rollout(
            kinds={name: _kind(state) for name, state in states.items() if not state.all_failed},
            skipped=skipped,
            batch_size=min(state.batch_size for state in states.values()),
            failure_threshold=min(state.failure_threshold for state in states.values()),
        )
        facts = {ROLLOUT_FACT: rollout.model_dump() | {"waves": list(range(rollout.most_waves))}}
        return result | {"ansible_facts": facts}


def _kind(state: State) -> str:
    board = state.outcome.board
    keys = [build.key for build in state.outcome.builds]
    return fingerprint([board.profile, board.virtual, state.last_probe.kernel, keys])
