"""Probe a board and plan its changes. Under --check, this task reports what would change."""

from edgeprov.ansible_api.action import FirstAction, Result
from edgeprov.steps.plan import prepare
from edgeprov.steps.session import BoardSession


class ActionModule(FirstAction):
    def step(self, session: BoardSession) -> Result:
        changes = prepare(session, dry_run=self._task.check_mode)
        if not changes:
            self.show_summary(session, "nothing to build and nothing to change")
        elif self._task.check_mode:
            lines = [f"would build {b.title}" for b in session.state.outcome.builds if b.needed]
            self.show_summary(session, *lines, *(f"would {change.summary}" for change in changes))
            return {"changed": True, "diff": self.diffs(session, changes)}
        return {}
