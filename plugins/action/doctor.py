"""Walk the links from a board's hardware to its engines."""

from edgeprov.action import FirstAction, Result
from edgeprov.steps import doctoring
from edgeprov.steps.run import Run


class ActionModule(FirstAction):
    def step(self, run: Run) -> Result:
        fix = self.order(doctoring.Order).fix
        doctoring.attend(run, fix, self._task.check_mode, self.log_in_again)
        return {"changed": run.report.changed}
