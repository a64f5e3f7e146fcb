"""Plan a board's builds from what the inventory declares, without connecting to the board."""

from edgeprov.ansible_api.action import FirstAction, Result
from edgeprov.steps.plan import plan_offline
from edgeprov.steps.session import BoardSession


class ActionModule(FirstAction):
    def step(self, session: BoardSession) -> Result:
        plan_offline(session)
        return {}
