"""Run the smoke tests of a board's live engines again."""

from edgeprov.ansible_api.action import FirstAction, Result
from edgeprov.steps.session import BoardSession
from edgeprov.steps.smoke import smoke


class ActionModule(FirstAction):
    def step(self, session: BoardSession) -> Result:
        smoke(session, dry_run=self._task.check_mode)
        return self.finish(session)
