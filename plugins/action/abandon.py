"""Undo a failed trial, then fail with its cause."""

from edgeprov.action import OUTCOME, BoardAction, Result
from edgeprov.report import Outcome
from edgeprov.steps import trial
from edgeprov.steps.run import Run


class ActionModule(BoardAction):
    def step(self, run: Run) -> Result:
        failure = self._task.args["failure"]
        if OUTCOME in failure:
            run.state.outcome = Outcome.model_validate(failure[OUTCOME])
        return {"failed": True, "msg": trial.abandon(run, str(failure["msg"]))}
