"""Lets ad-hoc commands and users' own plays reach a virtual board."""

from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase

from edgeprov.action import say
from edgeprov.build.cache import Cache
from edgeprov.config.variables import read_boards
from edgeprov.errors import EdgeprovError
from edgeprov.virtual.board import VirtualBoard

DOCUMENTATION = """
name: virtual_ssh_args
short_description: The ssh arguments that reach a virtual board
description: Creates the current host's sandbox if need be. Empty for a host that has none.
"""


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **options: Any) -> list[str]:
        try:
            [board] = read_boards([variables], variables, self._templar)
            if not board.sandboxed:
                return [""]
            virtual = VirtualBoard.of(board, Cache.default())
            virtual.ensure(say)
        except EdgeprovError as error:
            raise AnsibleError(str(error)) from error
        return [virtual.ssh_args]
