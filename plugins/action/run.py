"""Run the program that `edgeprov run` has packed."""

from edgeprov.ansible_api.action import FirstAction, Result
from edgeprov.steps.run import ARCHIVE, RunParams, run
from edgeprov.steps.session import BoardSession


class ActionModule(FirstAction):
    def step(self, session: BoardSession) -> Result:
        run(
            session,
            self.params(RunParams),
            archive=self.job_folder / ARCHIVE,
            results=self.results_folder,
            dry_run=self._task.check_mode,
        )
        return {}
