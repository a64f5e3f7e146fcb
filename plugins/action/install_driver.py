"""Install the OpenCL driver that the inventory names, where a board has none."""

from edgeprov.action import BoardAction, Result
from edgeprov.provisioning import Provisioning


class ActionModule(BoardAction):
    def step(self, run: Provisioning) -> Result:
        return {"changed": run.install_driver()}
