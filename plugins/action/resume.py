"""After a new board's first generation, go on with the engines that were deferred."""

from edgeprov.ansible_api.action import BoardAction, Result
from edgeprov.steps.plan import resume
from edgeprov.steps.session import BoardSession


class ActionModule(BoardAction):
    def step(self, session: BoardSession) -> Result:
        resume(session)
        return {}
