"""Fill the controller's cache with all that one engine needs on this board."""

from edgeprov.ansible_api.action import BoardAction, Result
from edgeprov.steps.build import build_engine
from edgeprov.steps.session import BoardSession


class ActionModule(BoardAction):
    def step(self, session: BoardSession) -> Result:
        return {"changed": build_engine(session, str(self._task.args["engine"]))}
