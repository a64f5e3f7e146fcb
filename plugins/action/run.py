"""Run the program that `edgeprov run` has packed."""

from edgeprov.action import FirstAction, Result
from edgeprov.steps import running
from edgeprov.steps.run import Run


class ActionModule(FirstAction):
    def step(self, run: Run) -> Result:
        program, archive = self.order(running.Program), self.job / running.ARCHIVE
        running.run_program(run, program, archive, self.results, self._task.check_mode)
        return {}
