"""Install the OpenCL driver that the inventory names, where a board has none."""

from edgeprov.action import BoardAction, Result
from edgeprov.steps import preparing
from edgeprov.steps.run import Run


class ActionModule(BoardAction):
    def step(self, run: Run) -> Result:
        return {"changed": preparing.install_driver(run)}
