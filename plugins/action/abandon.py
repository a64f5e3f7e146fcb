"""Undo a failed trial, then fail with its cause."""

from edgeprov.action import OUTCOME, BoardAction, Result
from edgeprov.provisioning import Provisioning
from edgeprov.report import Outcome


class ActionModule(BoardAction):
    def step(self, run: Provisioning) -> Result:
        failure = self._task.args["failure"]
        if OUTCOME in failure:
            run.state.outcome = Outcome.model_validate(failure[OUTCOME])
        return {"failed": True, "msg": run.abandon(str(failure["msg"]))}
