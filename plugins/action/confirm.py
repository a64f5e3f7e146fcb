"""Read a provisioned board again, and report it."""

from edgeprov.action import BoardAction, Result
from edgeprov.steps import activating
from edgeprov.steps.run import Run


class ActionModule(BoardAction):
    def step(self, run: Run) -> Result:
        activating.confirm(run)
        self.conclude(run)
        return {}
