"""Fail a board that the rollout skipped, or on which an engine failed."""

from edgeprov.ansible_api.action import BoardAction, Result
from edgeprov.ansible_api.protocol import ROLLOUT_FACT
from edgeprov.steps.provision import require_success
from edgeprov.steps.session import BoardSession
from edgeprov.util.errors import EdgeprovError


class ActionModule(BoardAction):
    def step(self, session: BoardSession) -> Result:
        skipped = self.facts.get(ROLLOUT_FACT, {}).get("skipped", {})
        if cause := skipped.get(session.board.name):
            ending = session.state.what_stays_live
            raise EdgeprovError(f"The board was skipped, because {cause}. {ending}")
        require_success(session)
        return {}
