"""Search the knobs of a board's engines."""

from edgeprov.action import FirstAction, Result
from edgeprov.steps import tuning
from edgeprov.steps.run import Run


class ActionModule(FirstAction):
    def step(self, run: Run) -> Result:
        order, inputs = self.order(tuning.Order), sorted((self.job / tuning.INPUTS).glob("*"))
        tuning.tune(run, order, inputs, self.results, self._task.check_mode)
        return {}
