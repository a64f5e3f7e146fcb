"""Get and check the sources of every build that a board needs, and convert its models."""

from edgeprov.ansible_api.action import BoardAction, Result
from edgeprov.steps.build import fetch_sources
from edgeprov.steps.session import BoardSession


class ActionModule(BoardAction):
    def step(self, session: BoardSession) -> Result:
        return {"changed": fetch_sources(session)}
