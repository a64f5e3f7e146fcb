"""Fill the controller's cache with all that one engine needs on this board."""

from edgeprov.action import BoardAction, Result
from edgeprov.provisioning import Provisioning


class ActionModule(BoardAction):
    def step(self, run: Provisioning) -> Result:
        return {"changed": run.build(str(self._task.args["engine"]))}
