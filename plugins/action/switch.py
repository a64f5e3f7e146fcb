"""Make the proved generation live."""

from edgeprov.action import BoardAction, Result
from edgeprov.steps import activating
from edgeprov.steps.run import Run


class ActionModule(BoardAction):
    def step(self, run: Run) -> Result:
        return {"changed": activating.switch(run)}
