"""Make a board's previous generation live again."""

from edgeprov.action import FirstAction, Result
from edgeprov.steps import generations
from edgeprov.steps.run import Run


class ActionModule(FirstAction):
    def step(self, run: Run) -> Result:
        generations.roll_back(run, self._task.check_mode)
        return self.summarise(run)
