"""Run and judge the smoke inferences of the staged generation."""

from edgeprov.action import BoardAction, Result
from edgeprov.steps import trial
from edgeprov.steps.run import Run


class ActionModule(BoardAction):
    def step(self, run: Run) -> Result:
        return {"changed": trial.prove(run)}
