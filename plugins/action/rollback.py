"""Make a board's earlier generation live again."""

from edgeprov.ansible_api.action import FirstAction, Result
from edgeprov.steps.rollback import RollbackParams, rollback
from edgeprov.steps.session import BoardSession


class ActionModule(FirstAction):
    def step(self, session: BoardSession) -> Result:
        params = self.params(RollbackParams) if self.has_job else RollbackParams()
        rollback(session, params, dry_run=self._task.check_mode)
        return self.finish(session)
