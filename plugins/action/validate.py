"""Check every board of the play, and the controller, before any connection is made."""

from typing import Any

from ansible.plugins.action import ActionBase

from edgeprov import controller, limits, prerequisites
from edgeprov.action import Result, say
from edgeprov.config.variables import read_boards
from edgeprov.errors import EdgeprovError


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        result: Result = super().run(tmp, task_vars)
        assert task_vars is not None
        names, hostvars = task_vars["ansible_play_hosts_all"], task_vars["hostvars"]
        try:
            limits.require_few_enough(len(names))
            boards = read_boards(map(hostvars.raw_get, names), task_vars, self._templar)
            packages = controller.missing_packages(boards)
            if not self._task.check_mode:
                prerequisites.install(packages, say)
            elif packages:
                say(f"would install on this machine: {' '.join(packages)}")
        except EdgeprovError as error:
            return result | {"failed": True, "msg": str(error)}
        return result | {"changed": bool(packages)}
