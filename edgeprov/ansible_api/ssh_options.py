"""The options that edgeprov adds to Ansible's ssh connection."""

from typing import Any

from edgeprov.builds.cache import Cache
from edgeprov.config.board import Board
from edgeprov.transport import host_keys
from edgeprov.virtual.board import USER, VirtualBoard

_OF_THE_INVENTORY = ("ssh_common_args", "ssh_extra_args", "private_key_file")
"""The options that a sandbox ignores."""


def configure(connection: Any, host_key: str | None, sandbox: Board | None) -> None:
    """Set edgeprov's ssh options. If an option is given twice, ssh takes the first value."""
    # Ansible's default has -C. Compressing an archive again takes longer than sending it.
    usual, origin = connection.get_option_and_origin("ssh_args")
    if origin == "default":
        connection.set_option("ssh_args", usual.removeprefix("-C "))
    if sandbox:
        _use_sandbox(connection, sandbox)
    elif host_key:
        pin = host_keys.ssh_arguments(host_key, Cache.default().root / "known_hosts")
        connection.set_option("ssh_args", f"{pin} {connection.get_option('ssh_args') or ''}")
    # Without keep-alives, ssh would wait for hours on a dead connection.
    given = connection.get_option("ssh_extra_args") or ""
    connection.set_option("ssh_extra_args", f"{given} -o ServerAliveInterval=20")


def _use_sandbox(connection: Any, board: Board) -> None:
    """Connect to the virtual board, whatever its name and its groups' ssh settings are."""
    virtual = VirtualBoard.of(board, Cache.default())
    virtual.ensure()
    options = {"ssh_args": virtual.ssh_args, "remote_user": USER, "host": "board"}
    for option, value in (options | dict.fromkeys(_OF_THE_INVENTORY, "")).items():
        connection.set_option(option, value)
