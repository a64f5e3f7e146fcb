"""Check every board of the play, and install what the controller lacks, before any connection."""

from collections.abc import Iterator
from typing import Any

from ansible.plugins.action import ActionBase

from edgeprov.ansible_api.action import Result, show_progress
from edgeprov.ansible_api.variables import read_boards
from edgeprov.config.host import BOARDS
from edgeprov.platforms import prerequisites
from edgeprov.steps import controller
from edgeprov.util import bugs, limits, log


class ActionModule(ActionBase):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        result: Result = super().run(tmp, task_vars)
        assert task_vars is not None
        names = task_vars["ansible_play_hosts_all"]
        try:
            limits.require_board_count(len(names))
            boards = read_boards(self._variables_of_boards(names), task_vars, self._loader)
            packages = controller.missing_packages(boards)
            if not self._task.check_mode:
                with log.sent_to(show_progress):
                    prerequisites.install(packages)
            elif packages:
                show_progress(f"would install on this machine: {' '.join(packages)}")
        except Exception as error:
            return result | {"failed": True, "msg": bugs.message_for(error)}
        return result | {"changed": bool(packages)}

    def _variables_of_boards(self, names: list[str]) -> Iterator[dict[str, Any]]:
        """Yield each board's variables as its own tasks get them. hostvars lacks the play's.

        A user's play may have other hosts too, which a `when` keeps out of the role.
        """
        manager = self._task.get_variable_manager()
        task = self._task
        for host in map(manager._inventory.get_host, names):
            variables = manager.get_vars(task.play, host, task, _hosts=names, _hosts_all=names)
            if "edgeprov_board" in variables or BOARDS in variables["group_names"]:
                yield variables
