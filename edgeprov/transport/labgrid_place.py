"""Holding a board's place in labgrid, through labgrid-client. That reads LG_COORDINATOR."""

import contextlib
import logging
import os
import re
import shutil
import socket
import time
from collections.abc import Iterator
from dataclasses import dataclass

from edgeprov.transport import power
from edgeprov.util import lock_owner
from edgeprov.util.errors import EdgeprovError
from edgeprov.util.paths import program_search_path

logger = logging.getLogger(__name__)

_SETTING = "edgeprov_labgrid_place"
_RUN = ".edgeprov-"
"""Joins a user's name and a run's token. So labgrid can tell each run from the user."""
_POLL_SECONDS = 2


@dataclass(frozen=True)
class Place:
    name: str
    user: str
    """The name under which labgrid-client acts."""

    def cycle_power(self) -> None:
        self.client("power", "cycle")

    def holder(self) -> str | None:
        """Return the HOST/USER that has acquired the place, if any has."""
        shown = self.client("show")
        if f"Place '{self.name}':" not in shown.splitlines():  # labgrid takes a part of a name too.
            raise EdgeprovError(
                f"{_SETTING}: labgrid has no place {self.name!r}. Give the whole name, as "
                "`labgrid-client places` shows it."
            )
        found = re.search(r"^ +acquired: (.*/.*)$", shown, re.MULTILINE)
        return found[1] if found else None

    def client(self, *words: str) -> str:
        if not (program := shutil.which("labgrid-client", path=program_search_path())):
            raise EdgeprovError(
                f"{_SETTING}: labgrid is not installed. Install edgeprov with its extra `labgrid`."
            )
        # With LG_ENV, the client would work on that file's places.
        environment = {name: value for name, value in os.environ.items() if name != "LG_ENV"}
        return power.run(
            f"{_SETTING}: labgrid-client {words[0]}",
            [program, f"--place={self.name}", *words],
            environment=environment | {"LG_USERNAME": self.user},
        )


@contextlib.contextmanager
def acquired(name: str, timeout_s: int) -> Iterator[Place]:
    """Hold the place for the block. One that the user has acquired by hand is used, and kept."""
    user = os.environ.get("LG_USERNAME") or lock_owner.user()
    host = os.environ.get("LG_HOSTNAME") or socket.gethostname()
    place = Place(name, f"{user}{_RUN}{lock_owner.token()}")
    holder = place.holder()
    if holder == f"{host}/{user}":
        yield Place(name, user)
        return
    try:
        _acquire(place, holder, timeout_s)
        yield place
    finally:
        try:
            if place.holder() == f"{host}/{place.user}":
                place.client("release")
        except EdgeprovError as error:
            logger.warning("The labgrid place %s may still be acquired. %s", name, error)


def _acquire(place: Place, holder: str | None, timeout_s: int) -> None:
    """Wait until the place is free, and acquire it."""
    deadline, announced = time.monotonic() + timeout_s, False
    while True:
        if holder and _RUN in holder and lock_owner.known_to_be_dead(holder.rpartition(_RUN)[2]):
            place.client("release-from", holder)  # A run on this machine was killed.
            holder = None
        if not holder:
            try:
                place.client("acquire")
                return
            except EdgeprovError:
                if not (holder := place.holder()):  # Otherwise, someone else was quicker.
                    raise
        if time.monotonic() > deadline:
            raise EdgeprovError(
                f"The labgrid place {place.name} is acquired by {holder}. Try again when it is "
                "free, or raise edgeprov_busy_timeout to wait longer."
            )
        if not announced:
            logger.info("waiting for the labgrid place %s, which %s has", place.name, holder)
            announced = True
        time.sleep(_POLL_SECONDS)
        holder = place.holder()
