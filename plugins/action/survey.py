"""Probe a board and plan for it. Under --check, this is the task that says what would change."""

from typing import Any

from edgeprov.action import BoardAction, Result
from edgeprov.board.shell import Shell
from edgeprov.build.cache import Cache
from edgeprov.config.lab import Board
from edgeprov.provisioning import Provisioning


class ActionModule(BoardAction):
    _supports_check_mode = True

    def resume(self, board: Board, task_vars: dict[str, Any]) -> Provisioning:
        return Provisioning.start(board, Shell(self._execute), Cache.default(), self._say)

    def step(self, run: Provisioning) -> Result:
        changes, outcome = run.survey(), run.state.outcome
        if not changes:
            self.conclude(run, "nothing to build and nothing to change")
        elif self._task.check_mode:
            outcome.board.changed = True
            builds = [f"would build {build.title}" for build in outcome.builds if not build.cached]
            self.conclude(run, *builds, *(f"would {change.summary}" for change in changes))
        diffs = [
            {"before": change.before, "after": change.after}
            | dict.fromkeys(("before_header", "after_header"), f"{run.board.label}: {change.path}")
            for change in changes
            if change.path and self._task.diff
        ]
        # Ansible shows the diffs of changed tasks only.
        return {"changed": outcome.board.changed or bool(diffs), "diff": diffs}
