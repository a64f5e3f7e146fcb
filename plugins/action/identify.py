"""Ask which running machine a board is. The next task refuses boards that are the same one."""

from typing import Any

from edgeprov.ansible_api import machines, protocol
from edgeprov.ansible_api.action import FirstAction, Result
from edgeprov.board import identity
from edgeprov.config.board import Board
from edgeprov.steps.session import BoardSession
from edgeprov.steps.state import State


class ActionModule(FirstAction):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        assert task_vars is not None
        self._elsewhere = task_vars.get(protocol.KNOWN_MACHINES)
        self._is_alone = len(task_vars["ansible_play_hosts_all"]) == 1 and self._elsewhere is None
        return super().run(tmp, task_vars)

    def initial_state(self, board: Board) -> State:
        """Other boards are still being recorded, so it is too soon to refuse this one."""
        return State.of(board)

    def step(self, session: BoardSession) -> Result:
        identity.require_deployable(session.board)
        machine = "" if self._is_alone else identity.machine(session.shell.run("identify"))
        session.state.outcome.machine = machine
        if machine:
            machines.record(session.board.name, machine, (self._elsewhere or {}).get(machine, []))
        self._ssh = self.connection.configure_ssh()
        return {}

    def facts_for_later_tasks(self, session: BoardSession) -> Result:
        return {protocol.SSH_FACT: self._ssh}
