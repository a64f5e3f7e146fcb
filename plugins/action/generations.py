"""List a board's generations."""

from edgeprov.ansible_api.action import FirstAction, Result
from edgeprov.steps.generations import generations
from edgeprov.steps.session import BoardSession


class ActionModule(FirstAction):
    def step(self, session: BoardSession) -> Result:
        generations(session)
        return {}
