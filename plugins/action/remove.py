"""Undo all that edgeprov did to a board."""

from edgeprov.action import FirstAction, Result
from edgeprov.steps import removing
from edgeprov.steps.run import Run


class ActionModule(FirstAction):
    def step(self, run: Run) -> Result:
        removing.remove(run, self._task.check_mode)
        return self.summarise(run)
