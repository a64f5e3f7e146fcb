"""Search the options of a board's engines for faster settings."""

from edgeprov.ansible_api.action import FirstAction, Result
from edgeprov.steps.session import BoardSession
from edgeprov.steps.tune import INPUTS, TuneParams, tune


class ActionModule(FirstAction):
    def step(self, session: BoardSession) -> Result:
        tune(
            session,
            self.params(TuneParams),
            inputs=sorted((self.job_folder / INPUTS).glob("*")),
            results=self.results_folder,
            dry_run=self._task.check_mode,
        )
        return {}
