"""Ending a command that a board never answers. Ansible's connections have no limit of their own."""

import contextlib
import multiprocessing
import os
import threading
import time
from collections.abc import Iterator

import psutil

from edgeprov.errors import OrphanedError, UnreachableError

_LOOK_SECONDS = 0.25


def orphaned() -> bool:
    """Ansible's workers have sessions of their own, so they outlive a run that is killed."""
    run = multiprocessing.parent_process()
    return run is not None and run.pid != os.getppid()


class Watchdog:
    """For one of Ansible's workers, whose only children are its connection's programs."""

    _cleaning_up = False
    """Being orphaned ends one command. Those after it put the board back."""

    @contextlib.contextmanager
    def allowing(self, seconds: float) -> Iterator[None]:
        deadline, finished = time.monotonic() + seconds, threading.Event()
        verdicts: list[Exception] = []

        def watch() -> None:
            while not finished.wait(_LOOK_SECONDS):
                if self._just_orphaned():
                    verdicts.append(OrphanedError())
                elif time.monotonic() > deadline:
                    silence = f"it hung: it had not finished after {seconds:.0f} seconds"
                    verdicts.append(UnreachableError(f"{silence} (see edgeprov_timeout)"))
                for child in psutil.Process().children() if verdicts else ():
                    with contextlib.suppress(psutil.NoSuchProcess):
                        child.kill()

        if self._just_orphaned():
            raise OrphanedError
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            finished.set()
            watcher.join()
            if verdicts:
                raise verdicts[0]

    def _just_orphaned(self) -> bool:
        if self._cleaning_up or not orphaned():
            return False
        self._cleaning_up = True
        return True
