"""Progress messages. Modules use `logging`, and the front end chooses where the lines go.

INFO is progress, which the user always sees. DEBUG is the transcript of the work on a board.
"""

import contextlib
import logging
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass

from edgeprov.util import masking

ONLY_SHOWN = {"only_shown": True}
"""As the `extra` of a message: the user sees the message, and the run's log does not keep it."""

_prefix = ContextVar("prefix", default="")


@dataclass
class Details:
    """Where this process's messages go, besides the progress display."""

    keep: Callable[[str], None] | None = None
    """Writes a message to the run's log."""
    verbose: bool = False
    """The display shows the transcript too."""
    is_relayed: bool = False
    """The command line reads the display, and keeps what it shows."""


details = Details()


class _Handler(logging.Handler):
    def __init__(self, write: Callable[[str], None]) -> None:
        super().__init__()
        self._write = write

    def emit(self, record: logging.LogRecord) -> None:
        level = "warning: " if record.levelno == logging.WARNING else ""
        text = masking.mask(f"{_prefix.get()}{level}{record.getMessage()}")
        is_shown = details.verbose or record.levelno >= logging.INFO
        if is_shown:
            self._write(text)
        is_kept_elsewhere = is_shown and details.is_relayed
        if details.keep and not (is_kept_elsewhere or hasattr(record, "only_shown")):
            details.keep(text)


@contextlib.contextmanager
def sent_to(write: Callable[[str], None]) -> Iterator[None]:
    """Show edgeprov's log lines with that function, and with no other. Secrets are masked."""
    logger = logging.getLogger("edgeprov")
    handlers, propagate = logger.handlers, logger.propagate
    logger.handlers, logger.propagate = [_Handler(write)], False
    logger.setLevel(logging.DEBUG if details.keep or details.verbose else logging.INFO)
    try:
        yield
    finally:
        logger.handlers, logger.propagate = handlers, propagate


@contextlib.contextmanager
def prefixed(subject: str) -> Iterator[None]:
    """Start each log line of this thread with a subject, such as a build's title."""
    token = _prefix.set(f"{subject}: ")
    try:
        yield
    finally:
        _prefix.reset(token)
