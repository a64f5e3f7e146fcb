"""Make the proved generation live."""

from edgeprov.action import BoardAction, Result
from edgeprov.provisioning import Provisioning


class ActionModule(BoardAction):
    def step(self, run: Provisioning) -> Result:
        return {"changed": run.switch()}
