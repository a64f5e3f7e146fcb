"""Undo all that edgeprov did to a board."""

from edgeprov.action import ProbingAction, Result
from edgeprov.steps import removing
from edgeprov.steps.run import Run


class ActionModule(ProbingAction):
    def step(self, run: Run) -> Result:
        changed, report = removing.remove(run, self._task.check_mode), run.state.outcome.board
        verb = "would" if self._task.check_mode else "did"
        self.conclude(run, *(f"{verb} {change}" for change in report.changes))
        return {"changed": changed}
