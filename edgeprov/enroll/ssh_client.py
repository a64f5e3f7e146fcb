"""SSH to a board that Ansible cannot reach yet, and the passwords that it asks for."""

import contextlib
import functools
import getpass
import logging
import re
import socket
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import paramiko

from edgeprov.transport.shell import Shell, printable
from edgeprov.util import limits
from edgeprov.util.errors import EdgeprovError, InputError, UnreachableError

_ASKS_FOR_A_NEW_ONE = re.compile(r"new|retype|again|repeat", re.IGNORECASE)
_TIMEOUT_SECONDS = 20
_EXPIRED = re.compile("password (has expired|change required)", re.IGNORECASE)
_PROMPT = re.compile(r"[^\n]*password[^\n]*: *\Z", re.IGNORECASE)
_MOST_PROMPTS = 3
"""The current password, and the new one twice. A further prompt means that one was refused."""

logging.getLogger("paramiko").addHandler(logging.NullHandler())  # Its errors are raised too.


class Passwords:
    """Each is asked for once, when a board first needs it, and is kept in memory alone."""

    @functools.cached_property
    def current(self) -> str:
        return _ask("The boards' password: ")

    @functools.cached_property
    def new(self) -> str:
        chosen = _ask("A board demands a new password. Choose one, for all that do: ")
        if not chosen:
            raise InputError("A board demands a new password, and none was given.")
        if sys.stdin.isatty() and _ask("Again: ") != chosen:
            raise InputError("The two new passwords differ. Run the command again.")
        return chosen

    def answer(self, prompt: str) -> str:
        return self.new if _asks_for_a_new_one(prompt) else self.current


def _asks_for_a_new_one(prompt: str) -> bool:
    return bool(_ASKS_FOR_A_NEW_ONE.search(prompt))


def _ask(prompt: str) -> str:
    """Ask at the terminal. A script gives passwords on standard input, one on each line."""
    return getpass.getpass(prompt) if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")


@dataclass(frozen=True)
class SshClient:
    host: str
    port: int
    user: str

    def host_key(self) -> str:
        with self._connection() as transport:
            return _host_key(transport)

    @contextlib.contextmanager
    def login(self, host_key: str, key_file: Path, passwords: Passwords) -> Iterator[Shell]:
        """Log in, change the password if the board demands that, and give a shell."""
        with self._session(host_key, key_file, passwords) as transport:
            _, stdout, stderr = _execute(transport, "true", b"")
            if not _EXPIRED.search((stdout + stderr).decode(errors="replace")):
                yield _shell(transport)
                return
            _change_password(transport, passwords)
        changed = Passwords()
        changed.current = passwords.new
        with self._session(host_key, key_file, changed) as transport:
            yield _shell(transport)

    @contextlib.contextmanager
    def _session(
        self, host_key: str, key_file: Path, passwords: Passwords
    ) -> Iterator[paramiko.Transport]:
        with self._connection() as transport:
            if _host_key(transport) != host_key:
                raise EdgeprovError(
                    "The board's host key has just changed. Two machines may have its address."
                )
            try:
                _authenticate(transport, self.user, key_file, passwords)
            except paramiko.AuthenticationException as error:
                raise EdgeprovError(
                    f"The board refuses both the key and the password for {self.user}. Check the "
                    "password, or name another user with --user or as USER@HOST."
                ) from error
            yield transport

    @contextlib.contextmanager
    def _connection(self) -> Iterator[paramiko.Transport]:
        try:
            with (
                socket.create_connection((self.host, self.port), _TIMEOUT_SECONDS) as link,
                paramiko.Transport(link) as transport,
            ):
                transport.start_client(timeout=_TIMEOUT_SECONDS)
                yield transport
        except paramiko.ssh_exception.IncompatiblePeer as error:
            raise EdgeprovError(
                f"{error}. The board's SSH server may offer only SHA-1. Give it an Ed25519 or "
                "ECDSA host key."
            ) from error
        except (OSError, EOFError, paramiko.SSHException) as error:
            cause = printable(str(error)) or "The connection was lost."
            raise UnreachableError(f"{self.host} port {self.port}: {cause}") from error


def _host_key(transport: paramiko.Transport) -> str:
    key = transport.get_remote_server_key()
    return f"{key.get_name()} {key.get_base64()}"


def _authenticate(
    transport: paramiko.Transport, user: str, key_file: Path, passwords: Passwords
) -> None:
    try:
        transport.auth_none(user)  # A Buildroot image may have no password at all.
        return
    except paramiko.BadAuthenticationType as error:
        offered = error.allowed_types
    # paramiko cannot read a key that has a passphrase or is only in an agent. ssh can, later.
    with contextlib.suppress(OSError, TypeError, ValueError, paramiko.SSHException):
        transport.auth_publickey(user, paramiko.PKey.from_path(key_file))
        return
    if "password" in offered:
        transport.auth_password(user, passwords.current, fallback=False)
    else:
        transport.auth_interactive(
            user, lambda _title, _text, prompts: [passwords.answer(text) for text, _ in prompts]
        )


def _shell(transport: paramiko.Transport) -> Shell:
    return Shell(lambda command, data, root, extra: _execute(transport, command, data.read_all()))


def _execute(transport: paramiko.Transport, command: str, data: bytes) -> tuple[int, bytes, bytes]:
    with transport.open_session(timeout=_TIMEOUT_SECONDS) as channel:
        channel.settimeout(_TIMEOUT_SECONDS * 6)
        channel.exec_command(command)
        channel.sendall(data)
        channel.shutdown_write()
        streams = (channel.makefile("rb"), channel.makefile_stderr("rb"))
        stdout, stderr = (stream.read(2 * limits.REPLY_BYTES) for stream in streams)
        return channel.recv_exit_status(), stdout, stderr


def _change_password(transport: paramiko.Transport, passwords: Passwords) -> None:
    """Answer the prompts of passwd, which the server runs in place of a command at a terminal."""
    with transport.open_session(timeout=_TIMEOUT_SECONDS) as channel:
        channel.settimeout(_TIMEOUT_SECONDS)
        channel.get_pty()
        channel.exec_command("true")
        output = ""
        asked = []
        while chunk := channel.recv(4096):
            output += chunk.decode(errors="replace")
            if prompt := _PROMPT.search(output):
                asked.append(prompt[0])
                if sum(map(_asks_for_a_new_one, asked)) > 2 or len(asked) > _MOST_PROMPTS:
                    break
                channel.sendall(f"{passwords.answer(prompt[0])}\n".encode())
                output += "\n"
        if chunk or channel.recv_exit_status():
            for password in (passwords.current, passwords.new):
                output = output.replace(password, "") if password else output
            lines = [line for line in printable(output).splitlines() if not _PROMPT.search(line)]
            cause = " / ".join(filter(None, map(str.strip, lines[-3:])))
            raise EdgeprovError(f"The board did not accept the new password: {cause}")
