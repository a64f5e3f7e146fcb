"""Identifying the owner of a lock: as text for people, and as a token for other processes."""

import getpass
import os
import re
import socket
from datetime import UTC, datetime
from pathlib import Path

import psutil

from edgeprov.util.hashing import fingerprint


def describe(purpose: str) -> str:
    since = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"
    return f"{user()}@{socket.gethostname()} ({purpose}, process {os.getpid()}, since {since})"


def is_description(text: str) -> bool:
    """Whether `describe` wrote this text."""
    return bool(re.fullmatch(r".*@.* \(.*, process \d+, since [\d: -]+ UTC\)", text))


def user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under a number that has no name.
        return str(os.getuid())


def machine() -> str:
    """Return an id of this machine that stays the same after a reboot."""
    machine_id = Path("/etc/machine-id")
    return fingerprint([socket.gethostname(), machine_id.exists() and machine_id.read_text()])


def token() -> str:
    """Return an id of this process."""
    return f"{_process_table()}-{os.getpid()}"


def known_to_be_dead(other: str) -> bool:
    """Whether the process with that token has ended. False for a process on another machine."""
    table, _, number = other.partition("-")
    return table == _process_table() and number.isdecimal() and not psutil.pid_exists(int(number))


def _process_table() -> str:
    boot = Path("/proc/sys/kernel/random/boot_id").read_text()
    return fingerprint([boot, str(Path("/proc/self/ns/pid").readlink())])
