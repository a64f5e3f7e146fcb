"""The options that edgeprov adds to Ansible's ssh connection."""

import os
import shlex
import subprocess
from pathlib import Path
from typing import Any

from ansible.utils.path import unfrackpath

from edgeprov.builds.cache import Cache
from edgeprov.config.board import Board
from edgeprov.transport import host_keys
from edgeprov.util.hashing import fingerprint
from edgeprov.virtual.board import USER, VirtualBoard

_OF_THE_INVENTORY = ("ssh_common_args", "ssh_extra_args", "private_key_file")
"""The options that a sandbox ignores."""
_WITH_ARGUMENTS = ("ssh_executable", "ssh_args", "ssh_common_args", "ssh_extra_args")
_USUAL_ARGUMENTS = "-o ControlMaster=auto -o ControlPersist=60s"
_UNSHARED = "-oControlPath=none -oControlMaster=no"


def configure(connection: Any, host_key: str | None, sandbox: Board | None) -> dict[str, str]:
    """Set edgeprov's ssh options. If an option is given twice, ssh takes the first value.

    Returns what the play's other tasks need to reach the same machine: their first `arguments`,
    and a `folder` for their shared connections. Returns nothing if they have both already.
    """
    for_other_tasks = {}
    if sandbox:
        _use_sandbox(connection, sandbox)
    else:
        for_other_tasks = _use_inventory(connection, host_key)
    # Without keep-alives, ssh would wait for hours on a dead connection.
    _append(connection, "-o", "ServerAliveInterval=20")
    return for_other_tasks


def ssh_command(connection: Any) -> list[str]:
    """Return the ssh program with its options. ssh itself would ask for any password."""
    connection.host = str(connection.get_option("host") or connection.host)
    mechanism = connection.get_option("password_mechanism")
    connection.set_option("password_mechanism", "disable")
    words = connection._build_command(connection.get_option("ssh_executable"), "ssh")
    connection.set_option("password_mechanism", mechanism)
    return [*map(os.fsdecode, words)]


def _use_inventory(connection: Any, host_key: str | None) -> dict[str, str]:
    """Connect as the inventory says, and accept only the pinned key."""
    pins = Cache.default().root / "known_hosts"
    pin = host_keys.ssh_arguments(host_key, pins) if host_key else ""
    # An earlier task may have given this function's result to the host.
    given = (connection.get_option("ssh_args") or "").strip().removeprefix(_UNSHARED).strip()
    given = given.removeprefix(pin).strip()
    # Ansible's default has -C. Compressing an archive again takes longer than sending it.
    if given == f"-C {_USUAL_ARGUMENTS}":
        given = _USUAL_ARGUMENTS
    connection.set_option("ssh_args", f"{pin} {given}")

    folder_name = _share_only_by_route(connection)
    folder = Path(unfrackpath(connection.get_option("control_path_dir")))
    if folder.name == folder_name:
        return {}
    # A ControlPath of the user's own does not move with Ansible's folder.
    is_in_folder = (connection.control_path or "").startswith("%(directory)s/")
    arguments = pin if is_in_folder else f"{_UNSHARED} {pin}"
    return {"arguments": arguments, "folder": str(folder / folder_name)}


def _share_only_by_route(connection: Any) -> str:
    """Name the socket of the shared connection after the route and the pinned key.

    The usual names hold only the address, the port and the user, which two sites can have in
    common. ssh checks no host key when it joins a connection. The socket stays in the user's
    folder for sockets. Returns the name of a folder that is as particular as the socket.
    """
    command = [*ssh_command(connection), "-G", "--", connection.host]
    resolved = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    settings, socket = [], None
    for line in os.fsdecode(resolved.stdout).splitlines():
        if line.startswith("controlpath "):
            socket = Path(line.removeprefix("controlpath "))
        else:
            settings.append(line)
    # A relative path in the arguments, as after -F, starts at the working folder.
    arguments = [connection.get_option(name) for name in _WITH_ARGUMENTS]
    route = fingerprint([settings, arguments, str(Path.cwd())])[:12]  # Sockets have short paths.
    folder_name = f"{route}.d"
    if socket and socket.parent.name == folder_name:
        socket = socket.parent
    # Unlike -o ControlPath, the last -S wins over every other setting.
    _append(connection, "-S", str(socket.with_name(route)) if socket else "none")
    return folder_name


def _append(connection: Any, *words: str) -> None:
    given = connection.get_option("ssh_extra_args") or ""
    connection.set_option("ssh_extra_args", f"{given} {shlex.join(words)}")


def _use_sandbox(connection: Any, board: Board) -> None:
    """Connect to the virtual board, whatever its name and its groups' ssh settings are."""
    virtual = VirtualBoard.of(board, Cache.default())
    virtual.ensure()
    options = {"ssh_args": virtual.ssh_args, "remote_user": USER, "host": "board"}
    for option, value in (options | dict.fromkeys(_OF_THE_INVENTORY, "")).items():
        connection.set_option(option, value)
