"""Get and check the sources of every build that a board needs."""

from edgeprov.action import BoardAction, Result
from edgeprov.steps import building
from edgeprov.steps.run import Run


class ActionModule(BoardAction):
    def step(self, run: Run) -> Result:
        building.gather(run)
        return {}
