"""Errors that the user can fix. Any other exception is a bug: see bugs.py.

A message is one or more full sentences. It names its subject, the cause and, if possible, the fix.
"""


class EdgeprovError(Exception):
    """A board or a build failed."""

    exit_status = 1


class UnreachableError(EdgeprovError):
    """A connection could not be made, or was lost."""


class CommandTimeoutError(UnreachableError):
    """A command did not finish in time, and its connection was closed."""


class TooLargeError(EdgeprovError):
    """A file from elsewhere exceeds its limit."""


class InputError(EdgeprovError):
    """The inventory, a profile or the command line is wrong. Nothing has been changed."""

    exit_status = 2


class OrphanedError(EdgeprovError):
    """ansible-playbook was killed, and this worker process is still running."""


def sentences(*parts: str | None) -> str:
    """Join the parts that are not empty, and end each one with a full stop if it has none."""
    return " ".join(part if part.endswith((".", "?")) else f"{part}." for part in parts if part)
