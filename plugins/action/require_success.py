"""Fail a board that got no turn, or that had an engine held back."""

from edgeprov.action import ROLLOUT, BoardAction, Result
from edgeprov.errors import EdgeprovError
from edgeprov.steps import deploying
from edgeprov.steps.run import Run


class ActionModule(BoardAction):
    def step(self, run: Run) -> Result:
        if why := self.facts.get(ROLLOUT, {}).get("held", {}).get(run.board.name):
            raise EdgeprovError(f"not tried, since {why}. {run.what_stays}")
        deploying.require_success(run)
        return {}
