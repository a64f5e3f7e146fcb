"""Fill the controller's cache with all that one engine needs on this board."""

from edgeprov.action import BoardAction, Result
from edgeprov.steps import building
from edgeprov.steps.run import Run


class ActionModule(BoardAction):
    def step(self, run: Run) -> Result:
        return {"changed": building.build(run, str(self._task.args["engine"]))}
