"""List a board's generations."""

from edgeprov.ansible_api.action import FirstAction, Result
from edgeprov.steps.common.session import BoardSession
from edgeprov.steps.generations import generations


class ActionModule(FirstAction):
    def step(self, session: BoardSession) -> Result:
        generations(session)
        return {}
