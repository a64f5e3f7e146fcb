"""Delete a board's old generations, and the builds that only they use."""

from edgeprov.action import FirstAction, Result
from edgeprov.steps import generations
from edgeprov.steps.run import Run


class ActionModule(FirstAction):
    def step(self, run: Run) -> Result:
        generations.collect(run, self._task.check_mode)
        return self.summarise(run)
