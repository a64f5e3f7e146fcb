"""The edge between Ansible's variables and plain values."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ansible._internal._datatag._tags import Origin
from ansible.errors import AnsibleError
from ansible.module_utils.common.json import get_encoder
from ansible.template import Templar

from edgeprov.config.board import Board
from edgeprov.config.host import BUILDERS, Host, Login, Variable
from edgeprov.config.lab import validate

_OURS = re.compile("edgeprov[_-]", re.IGNORECASE)
_TAGLESS = get_encoder("tagless")()


def read_boards(
    hosts: Iterable[Mapping[str, Any]], task_vars: Mapping[str, Any], templar: Templar
) -> list[Board]:
    """Within a play: those hosts as boards, which may use the inventory's builders."""
    builders = (task_vars["hostvars"].raw_get(n) for n in task_vars["groups"].get(BUILDERS, []))
    return validate(*([read_host(host, templar) for host in group] for group in (hosts, builders)))


def read_host(variables: Mapping[str, Any], templar: Templar) -> Host:
    """A host, from the unrendered variables that Ansible has for it."""
    templar = templar.copy_with_new_env(available_variables=variables)
    inventory_file = Path(variables["inventory_file"] or "inventory").absolute()

    def read(key: str) -> Variable:
        # Booleans carry no origin, but their keys do.
        origin = Origin.get_tag(variables[key]) or Origin.get_tag(key)
        place = str(inventory_file)
        if origin and origin.path:
            place = f"{origin.path}:{origin.line_num}" if origin.line_num else origin.path
        try:
            return Variable(_plain(templar.template(variables[key])), place)
        except AnsibleError as error:
            return Variable(None, place, unreadable=" ".join(str(error).split()))

    def text(key: str, default: str) -> str:
        return str((key in variables and read(key).value) or default)

    name, port = str(variables["inventory_hostname"]), text("ansible_port", "22")
    address, user = text("ansible_host", name), text("ansible_user", "")
    # Within a task, Ansible has filled in an ansible_host for every host.
    in_a_task = "ansible_play_hosts" in variables
    declared = variables["hostvars"].raw_get(name) if in_a_task else variables
    return Host(
        name=name,
        inventory_file=inventory_file,
        variables={str(key): read(key) for key in variables if _OURS.match(key)},
        groups=[str(group) for group in variables["group_names"]],
        has_address="ansible_host" in declared,
        connection=text("ansible_connection", "ssh"),
        login=Login(address, int(port) if port.isdecimal() else 0, user),
    )


def _plain(value: object) -> object:
    """Without Ansible's tagged subclasses of the built-in types."""
    return json.loads(_TAGLESS.encode(value))
