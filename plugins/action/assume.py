"""Plan a board's builds from what the inventory declares, without asking the board."""

from typing import Any

from edgeprov.action import BoardAction, Result
from edgeprov.board.shell import Shell
from edgeprov.config.board import Board
from edgeprov.plan import Plan
from edgeprov.steps.run import Run, State


class ActionModule(BoardAction):
    def state(self, board: Board, shell: Shell, task_vars: dict[str, Any]) -> State:
        return State.of(board, Plan.assumed(board).facts, probed=False)

    def step(self, run: Run) -> Result:
        run.adopt(run.plan)
        return {}
