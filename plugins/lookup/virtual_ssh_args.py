"""The lookup that lets ad-hoc commands and users' own tasks reach a virtual board."""

from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase

from edgeprov.ansible_api.action import show_progress
from edgeprov.ansible_api.variables import read_boards
from edgeprov.builds.cache import Cache
from edgeprov.util import log
from edgeprov.util.errors import EdgeprovError
from edgeprov.virtual.board import VirtualBoard

DOCUMENTATION = """
name: virtual_ssh_args
author: edgeprov
short_description: The ssh arguments that reach a virtual board
description:
  - Returns the ssh arguments for the current host's sandbox, and creates the sandbox if needed.
  - edgeprov's own roles and commands do not need this. Ad-hoc commands and your own tasks do.
"""

EXAMPLES = """
# In the inventory, as a variable of the virtual board:
ansible_ssh_extra_args: "{{ lookup('edgeprov.lab.virtual_ssh_args') }}"
"""

RETURN = """
_raw:
  description: The arguments, as one string. It is empty for a host that has no sandbox.
  type: list
  elements: string
"""


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **options: Any) -> list[str]:
        try:
            [board] = read_boards([variables], variables, self._loader)
            if not board.sandboxed:
                return [""]
            virtual = VirtualBoard.of(board, Cache.default())
            with log.sent_to(show_progress):
                virtual.ensure()
        except EdgeprovError as error:
            raise AnsibleError(str(error)) from error
        return [virtual.ssh_args]
