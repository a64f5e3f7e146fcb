"""The command that reaches a board from outside a play, as Ansible's connection would."""

from dataclasses import dataclass, replace
from typing import Any

from ansible.errors import AnsibleError
from ansible.playbook.play_context import PlayContext
from ansible.plugins.loader import connection_loader

from edgeprov.ansible_api import ssh_options
from edgeprov.ansible_api.inventory import Lab
from edgeprov.config.board import Board
from edgeprov.transport.adb import AdbDevice
from edgeprov.util.errors import EdgeprovError, InputError

_SSH = ("ssh", "ansible.builtin.ssh", "ansible.legacy.ssh")


@dataclass(frozen=True)
class SshLogin:
    options: list[str]
    """The ssh program, and its options."""
    host: str

    def command(self, remote_command: str, terminal: bool = False) -> list[str]:
        return [*self.options, "-t" if terminal else "-T", "--", self.host, remote_command]


def command(lab: Lab, board: Board, remote_command: str, terminal: bool) -> list[str]:
    """Return the local command that runs one on the board. ssh itself asks for any password."""
    if board.settings.worker:
        raise InputError(f"{board.name} is reached through a worker. Log in to it from there.")
    if board.is_local:
        return ["sh", "-c", remote_command]
    if board.over_adb:
        device: AdbDevice = _connection(lab, board).device
        device.connect()
        return device.shell_command(remote_command, terminal)
    if board.connection not in _SSH:
        raise InputError(
            f"{board.name} has the connection {board.connection}. A shell needs ssh, adb or local."
        )
    return _ssh(_connection(lab, board), board).command(remote_command, terminal)


def unattended_ssh(lab: Lab, board: Board) -> SshLogin | None:
    """Return a login that asks no questions. None if the board has no ssh, or has a password."""
    if board.connection not in _SSH:
        return None
    connection = _connection(lab, board)
    if connection.get_option("password"):
        return None
    login = _ssh(connection, board)
    return replace(login, options=[*login.options, "-o", "BatchMode=yes"])


def _ssh(connection: Any, board: Board) -> SshLogin:
    sandbox = board if board.sandboxed else None
    try:
        ssh_options.configure(connection, board.settings.host_key, sandbox)
        options = ssh_options.ssh_command(connection)
    except AnsibleError as error:
        raise EdgeprovError(f"{board.name}: {error}") from error
    return SshLogin(options, connection.host)


def _connection(lab: Lab, board: Board) -> Any:
    """Load the board's connection plugin, with its options. Nothing is connected."""
    connection = connection_loader.get(board.connection, PlayContext())
    options = connection.option_definitions.values()
    names = [variable["name"] for option in options for variable in option.get("vars") or ()]
    variables = {}
    if not board.sandboxed:  # A sandbox ignores the inventory's connection settings.
        templar = lab.listing.templar_for(board.name)
        raw = templar.available_variables
        try:
            variables = {name: templar.template(raw[name]) for name in names if name in raw}
        except AnsibleError as error:
            raise InputError(f"{board.name}: {error}") from error
    connection.set_options(var_options=variables)
    return connection
