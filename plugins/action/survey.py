"""Probe a board and plan for it. Under --check, this is the task that says what would change."""

from typing import Any

from edgeprov.action import BoardAction, Result
from edgeprov.arch import SYSTEM_NAMES
from edgeprov.board.shell import Shell
from edgeprov.config.board import Board
from edgeprov.errors import EdgeprovError
from edgeprov.steps import preparing
from edgeprov.steps.run import Run, State, probe


class ActionModule(BoardAction):
    _supports_check_mode = True

    def state(self, board: Board, shell: Shell, task_vars: dict[str, Any]) -> State:
        if (system := board.settings.system) != "linux":
            raise EdgeprovError(
                f"edgeprov_system: only Linux is provisioned. For {SYSTEM_NAMES[system]}, "
                "make the libraries with `edgeprov build`"
            )
        return State.of(board, probe(board, shell), probed=True)

    def step(self, run: Run) -> Result:
        changes, outcome = preparing.survey(run), run.state.outcome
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
