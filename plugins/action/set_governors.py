"""Set the governors, and read them back."""

from edgeprov.action import BoardAction, Result
from edgeprov.steps import trial
from edgeprov.steps.run import Run


class ActionModule(BoardAction):
    def step(self, run: Run) -> Result:
        return {"changed": trial.set_governors(run)}
