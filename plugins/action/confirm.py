"""Read a provisioned board again, and report it."""

from edgeprov.action import BoardAction, Result
from edgeprov.provisioning import Provisioning


class ActionModule(BoardAction):
    def step(self, run: Provisioning) -> Result:
        run.confirm()
        self.conclude(run)
        return {}
