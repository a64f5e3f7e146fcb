"""Plan a board's builds from what the inventory declares, without asking the board."""

from edgeprov.action import FirstAction, Result
from edgeprov.steps import surveying
from edgeprov.steps.run import Run


class ActionModule(FirstAction):
    def step(self, run: Run) -> Result:
        surveying.assume(run)
        return {}
