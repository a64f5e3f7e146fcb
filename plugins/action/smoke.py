"""Prove a board's live engines again."""

from edgeprov.action import FirstAction, Result
from edgeprov.steps import reproving
from edgeprov.steps.run import Run


class ActionModule(FirstAction):
    def step(self, run: Run) -> Result:
        reproving.smoke(run, self._task.check_mode)
        return self.summarise(run)
