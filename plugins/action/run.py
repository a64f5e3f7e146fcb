"""Run the program that `edgeprov run` has packed. What comes back joins the job's artifacts."""

import os
from pathlib import Path

from edgeprov.action import FirstAction, Result
from edgeprov.steps import running
from edgeprov.steps.run import Run


class ActionModule(FirstAction):
    def step(self, run: Run) -> Result:
        packed = Path(self._task.args["packed"])
        program = running.Program.model_validate_json((packed / running.PROGRAM).read_bytes())
        results = Path(os.environ["AWX_ISOLATED_DATA_DIR"], running.RESULTS)
        running.run_program(run, program, packed / running.ARCHIVE, results, self._task.check_mode)
        return {}
