"""Measure a board's engines."""

from edgeprov.action import FirstAction, Result
from edgeprov.steps import benching
from edgeprov.steps.run import Run


class ActionModule(FirstAction):
    def step(self, run: Run) -> Result:
        benching.bench(run, self.order(benching.Order), self._task.check_mode)
        return {}
