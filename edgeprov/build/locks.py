"""Locks in the cache. The kernel frees each when its holders end, however they end."""

import contextlib
import fcntl
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from edgeprov import holders
from edgeprov.errors import EdgeprovError


@dataclass(frozen=True)
class Lock:
    descriptor: int
    waited: bool


@contextlib.contextmanager
def locked(
    path: Path, purpose: str, on_wait: Callable[[str], None] = lambda holder: None
) -> Iterator[Lock]:
    """The file says who holds it. `on_wait` is told that, and may raise."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        waited = False
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            waited = True
            on_wait(path.read_text() or "another run")
            fcntl.flock(file, fcntl.LOCK_EX)
        file.truncate(0)
        print(holders.describe(purpose), end="", file=file, flush=True)
        yield Lock(file.fileno(), waited)


@contextlib.contextmanager
def using(cache: Path, purpose: str, say: Callable[[str], None]) -> Iterator[None]:
    """Any number of runs may use a cache at once, but none while it is being cleaned."""

    def waiting(holder: str) -> None:
        if "(cleaning," in holder:
            say(f"waiting for the cache, which is held by {holder}")

    own = cache / "locks/runs" / uuid.uuid4().hex
    with contextlib.ExitStack() as stack:
        with locked(cache / "locks/cache", purpose, waiting):
            stack.enter_context(locked(own, purpose))
        stack.callback(own.unlink, missing_ok=True)
        yield


@contextlib.contextmanager
def cleaning(cache: Path) -> Iterator[None]:
    def refuse(holder: str) -> None:
        raise EdgeprovError(f"{cache} is in use by {holder}. Try again when that has ended")

    with locked(cache / "locks/cache", "cleaning"):
        for run in (cache / "locks/runs").glob("*"):
            with locked(run, "cleaning", refuse):
                run.unlink(missing_ok=True)
        yield
