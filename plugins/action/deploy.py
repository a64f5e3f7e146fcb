"""Stage, test and switch. This is one task, because it holds the board lock throughout."""

from edgeprov.ansible_api.action import BoardAction, Result
from edgeprov.steps.provision import deploy
from edgeprov.steps.session import BoardSession


class ActionModule(BoardAction):
    def step(self, session: BoardSession) -> Result:
        changes = deploy(session)
        self.show_summary(session)
        return {"changed": session.report.changed, "diff": self.diffs(session, changes)}
