"""In a run that only builds: fail if an engine was held back."""

from edgeprov.action import BoardAction, Result
from edgeprov.steps.run import Run


class ActionModule(BoardAction):
    def step(self, run: Run) -> Result:
        run.stop_if_any_failed()
        return {}
