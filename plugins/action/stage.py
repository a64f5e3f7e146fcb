"""Put a new generation beside the live one."""

from edgeprov.action import BoardAction, Result
from edgeprov.provisioning import Provisioning


class ActionModule(BoardAction):
    def step(self, run: Provisioning) -> Result:
        return {"changed": run.stage()}
