"""Undo all that edgeprov did to a board."""

from edgeprov.ansible_api.action import FirstAction, Result
from edgeprov.steps.remove import remove
from edgeprov.steps.session import BoardSession


class ActionModule(FirstAction):
    def step(self, session: BoardSession) -> Result:
        remove(session, dry_run=self._task.check_mode)
        return self.finish(session)
