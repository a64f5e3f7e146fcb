"""Controlling a board's power: with the user's command, or through its place in labgrid.

labgrid-client reads LG_COORDINATOR.
"""

import contextlib
import logging
import os
import re
import shlex
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from edgeprov.transport.shell import printable
from edgeprov.util import lock_owner, masking
from edgeprov.util.errors import EdgeprovError
from edgeprov.util.paths import program_search_path

_TIMEOUT_SECONDS = 120
logger = logging.getLogger(__name__)

_SETTING = "edgeprov_labgrid_place"
_RUN = ".edgeprov-"
"""Joins a user's name and a run's token. So labgrid can tell each run from the user."""
_POLL_SECONDS = 2
_OF_A_CONFIGURATION = ("LG_ENV", "LG_STATE", "LG_INITIAL_STATE")
"""With these, the client would work on a file's places, or would ask for such a file."""


def cycle_with(command: str, folder: Path) -> None:
    """Run the user's command in that folder. No shell reads it."""
    run("edgeprov_power_cycle", shlex.split(command), folder=folder)


def run(
    title: str,
    command: list[str],
    *,
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
) -> str:
    """Return a command's output. Errors name `title`, because the command may hold a password."""
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
    except OSError as error:
        raise EdgeprovError(f"{title}: {command[0]} cannot be run: {error.strerror}.") from error
    except subprocess.TimeoutExpired as error:
        raise EdgeprovError(f"{title} had not ended after {_TIMEOUT_SECONDS} seconds.") from error
    if done.returncode:
        output = printable(done.stderr or done.stdout).strip().splitlines()[-3:]
        heading = f"{title} ended with status {done.returncode}."
        raise EdgeprovError(masking.quote(heading, output))
    return done.stdout


@dataclass(frozen=True)
class _Use:
    holder: str | None
    """The HOST/USER that has acquired the place."""
    is_reserved: bool
    """The coordinator keeps the place for the owner of a reservation."""

    @property
    def obstacle(self) -> str | None:
        if self.holder:
            return f"acquired by {self.holder}"
        return "kept for a reservation" if self.is_reserved else None


@dataclass(frozen=True)
class Place:
    name: str
    user: str
    """The name under which labgrid-client acts."""

    def cycle_power(self) -> None:
        self.client("power", "cycle")

    def use(self) -> _Use:
        shown = self.client("show")
        if f"Place '{self.name}':" not in shown.splitlines():  # labgrid takes a part of a name too.
            raise EdgeprovError(
                f"{_SETTING}: labgrid has no place {self.name!r}. Give the whole name, as "
                "`labgrid-client places` shows it."
            )
        found = re.search(r"^ +acquired: (.*/.*)$", shown, re.MULTILINE)
        is_reserved = bool(re.search(r"^ +reservation: \w", shown, re.MULTILINE))
        return _Use(holder=found[1] if found else None, is_reserved=is_reserved)

    def client(self, *words: str) -> str:
        if not (program := shutil.which("labgrid-client", path=program_search_path())):
            raise EdgeprovError(
                f"{_SETTING}: labgrid is not installed. Install edgeprov with its extra `labgrid`."
            )
        environment = {k: v for k, v in os.environ.items() if k not in _OF_A_CONFIGURATION}
        return run(
            f"{_SETTING}: labgrid-client {words[0]}",
            [program, f"--place={self.name}", *words],
            environment=environment | {"LG_USERNAME": self.user},
        )


@contextlib.contextmanager
def labgrid_place(name: str, timeout_s: int) -> Iterator[Place]:
    """Hold the place for the block. One that the user has acquired by hand is used, and kept."""
    user = os.environ.get("LG_USERNAME") or lock_owner.user()
    host = os.environ.get("LG_HOSTNAME") or socket.gethostname()
    place = Place(name, f"{user}{_RUN}{lock_owner.token()}")
    use = place.use()
    if use.holder == f"{host}/{user}":
        yield Place(name, user)
        return
    try:
        _acquire(place, use, timeout_s)
        yield place
    finally:
        try:
            if place.use().holder == f"{host}/{place.user}":
                place.client("release")
        except EdgeprovError as error:
            logger.warning("The labgrid place %s may still be acquired. %s", name, error)


def _acquire(place: Place, use: _Use, timeout_s: int) -> None:
    """Wait until the place is free, and acquire it."""
    deadline = time.monotonic() + timeout_s
    announced = False
    while True:
        holder = use.holder
        if holder and _RUN in holder and lock_owner.known_to_be_dead(holder.rpartition(_RUN)[2]):
            place.client("release-from", holder)  # A run on this machine was killed.
            use = place.use()
        if not use.obstacle:
            try:
                place.client("acquire")
                return
            except EdgeprovError:
                if not (use := place.use()).obstacle:  # Otherwise, someone else was quicker.
                    raise
        if time.monotonic() > deadline:
            if_own = "" if use.holder else " If the reservation is yours, acquire the place first."
            raise EdgeprovError(
                f"The labgrid place {place.name} is {use.obstacle}. Try again when it is free, "
                f"or raise edgeprov_busy_timeout to wait longer.{if_own}"
            )
        if not announced:
            logger.info("waiting for the labgrid place %s, which is %s", place.name, use.obstacle)
            announced = True
        time.sleep(_POLL_SECONDS)
        use = place.use()
