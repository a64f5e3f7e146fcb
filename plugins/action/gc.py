"""Delete a board's old generations, and the builds that only they use."""

from edgeprov.ansible_api.action import FirstAction, Result
from edgeprov.steps.gc import gc
from edgeprov.steps.session import BoardSession


class ActionModule(FirstAction):
    def step(self, session: BoardSession) -> Result:
        gc(session, dry_run=self._task.check_mode)
        return self.finish(session)
