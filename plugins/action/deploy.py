"""Stage, prove and switch. It is one task because it holds the board's lock throughout."""

from edgeprov.action import BoardAction, Result
from edgeprov.steps import deploying
from edgeprov.steps.run import Run


class ActionModule(BoardAction):
    def step(self, run: Run) -> Result:
        deploying.deploy(run)
        self.conclude(run)
        return {"changed": run.report.changed}
