"""Converting Ansible's variables into plain values, and registering their secrets."""

import functools
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import yaml
from ansible._internal._datatag._tags import Origin
from ansible.errors import AnsibleError
from ansible.module_utils.common.json import get_encoder
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.vault import EncryptedString, is_encrypted_file
from ansible.template import Templar

from edgeprov.ansible_api import extra_vars
from edgeprov.ansible_api.protocol import RESULT_VARIABLE, ROLE_VARIABLE
from edgeprov.config.board import Board
from edgeprov.config.host import BUILDERS, Host, Login, Variable
from edgeprov.config.lab import validate
from edgeprov.config.scope import ROLE_SCOPES
from edgeprov.util import masking

_ENV = "edgeprov_env"
_TAGLESS = get_encoder("tagless")()
_OF_ALL_HOSTS = ("hostvars", "groups", "vars")


def is_ours(name: str) -> bool:
    """Whether a variable's name looks like one of edgeprov's settings, even a misspelled one."""
    return name != RESULT_VARIABLE and name.lower().startswith(("edgeprov_", "edgeprov-"))


def read_boards(
    hosts: Iterable[Mapping[str, Any]], task_vars: Mapping[str, Any], templar: Templar
) -> list[Board]:
    """Validate those hosts as boards, from within a task."""
    builders = (task_vars["hostvars"].raw_get(n) for n in task_vars["groups"].get(BUILDERS, []))
    return validate(
        [read_host(host, templar) for host in hosts],
        [read_host(host, templar) for host in builders],
        needs_lock=task_vars.get("_edgeprov_needs_lock", True),
        scope=ROLE_SCOPES[task_vars.get(ROLE_VARIABLE, "provision")],
    )


def read_host(variables: Mapping[str, Any], templar: Templar) -> Host:
    """Read a host from the unrendered variables that Ansible has for it."""
    templar = templar.copy_with_new_env(available_variables=variables)
    inventory_file = Path(variables["inventory_file"] or "inventory").absolute()

    def read(key: str) -> Variable:
        # Booleans carry no origin, but their keys do.
        origin = Origin.get_tag(variables[key]) or Origin.get_tag(key)
        place = str(inventory_file)
        if origin and origin.path and origin.path.endswith(extra_vars.ORIGIN):
            place = extra_vars.ORIGIN
        elif origin and origin.path:
            place = f"{origin.path}:{origin.line_num}" if origin.line_num else origin.path
        try:
            return Variable(_render(key, variables, templar), place)
        except AnsibleError as error:
            return Variable(None, place, unreadable=" ".join(str(error).split()))
        except TypeError:
            return Variable(None, place, unreadable="A value is not text. Put it in quotes.")

    def text(key: str, default: str) -> str:
        return str((key in variables and read(key).value) or default)

    name, port = str(variables["inventory_hostname"]), text("ansible_port", "22")
    address, user = text("ansible_host", name), text("ansible_user", "")
    # Within a task, Ansible has filled in an ansible_host for every host.
    in_a_task = "ansible_play_hosts" in variables
    declared = variables["hostvars"].raw_get(name) if in_a_task else variables
    own = {str(key): read(key) for key in variables if is_ours(key)}
    return Host(
        name=name,
        inventory_file=inventory_file,
        variables=own,
        groups=[str(group) for group in variables["group_names"]],
        has_address="ansible_host" in declared,
        connection=text("ansible_connection", "ssh"),
        login=Login(address, int(port) if port.isdecimal() else 0, user),
        secret_env=_register_secrets(own, variables),
    )


def _render(key: str, variables: Mapping[str, Any], templar: Templar) -> object:
    """Fill in a variable's templates, and drop Ansible's tagged subclasses of built-in types."""
    value = templar.template(variables[key])
    if key == _ENV and isinstance(value, Mapping):
        value = {name: _as_written(item, templar) for name, item in value.items()}
    return json.loads(_TAGLESS.encode(value))


def _as_written(value: object, templar: Templar) -> object:
    """Take a whole number back from its file, as text: YAML reads 010 as 8, and 12:30 as 750."""
    if isinstance(value, datetime):
        raise TypeError
    origin = Origin.get_tag(value)
    if not (isinstance(value, int) and origin and origin.path and origin.line_num):
        return value
    lines = _lines_of(origin.path, templar._engine._loader)
    rest = "".join(lines[origin.line_num - 1 : origin.line_num])[(origin.col_num or 1) - 1 :]
    words = re.findall(r"(?<![\w.])[-+]?[0-9](?:[\w:]*\w)?", rest)
    return next((word for word in words if yaml.safe_load(word) == value), value)


@functools.cache
def _lines_of(path: str, loader: DataLoader) -> list[str]:
    """Read a file of variables, which may be encrypted."""
    return str(loader.get_text_file_contents(path)).splitlines()


def _register_secrets(own: Mapping[str, Variable], variables: Mapping[str, Any]) -> list[str]:
    """Register the vaulted values of edgeprov_env, URLs and commands. Returns the former's names.

    A vault may hold a whole file, so other settings, such as a profile's name, are no secrets.
    """
    names = []
    for key, variable in own.items():
        if not _is_vaulted(raw := variables[key], variables):
            continue
        if key == _ENV and isinstance(variable.value, dict):
            for name, value in variable.value.items():
                if _is_vaulted(raw.get(name) if isinstance(raw, Mapping) else raw, variables):
                    names.append(name)
                    masking.register(str(value))
        if key == "edgeprov_apps":
            _register_commands(variable.value, raw, variables)
        for text in _texts(variable.value):
            if re.match(r"\w+://.*[?@]", text) and key != _ENV:  # It may hold a token.
                masking.register(text)
    return names


def _register_commands(value: object, raw: object, variables: Mapping[str, Any]) -> None:
    """Register each command of edgeprov_apps that has a part from a vault."""
    for key, item in value.items() if isinstance(value, dict) else ():
        unrendered = raw.get(key) if isinstance(raw, Mapping) else raw
        if key in ("check", "service") and isinstance(item, str):
            if _is_vaulted(unrendered, variables):
                masking.register(item.strip())
        else:
            _register_commands(item, unrendered, variables)


def _is_vaulted(raw: object, variables: Mapping[str, Any], seen: Iterable[str] = ()) -> bool:
    """Whether an unrendered value is from a vault, or names a variable that is."""
    origin = Origin.get_tag(raw)
    if isinstance(raw, EncryptedString) or (origin and origin.path and _is_vault(origin.path)):
        return True
    if isinstance(raw, Mapping | list):
        items = raw.values() if isinstance(raw, Mapping) else raw
        return any(_is_vaulted(item, variables, seen) for item in items)
    if not (isinstance(raw, str) and re.search("{[{%]", raw)):
        return False
    named = set(re.findall(r"\w+", raw)) - {*seen, *_OF_ALL_HOSTS}
    return any(_is_vaulted(variables[n], variables, [*seen, n]) for n in named if n in variables)


@functools.cache
def _is_vault(path: str) -> bool:
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return bool(is_encrypted_file(file))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
