"""The system packages that a set of boards needs on the controller."""

from collections.abc import Iterable

from edgeprov import prerequisites
from edgeprov.config.lab import Board
from edgeprov.plan import Plan
from edgeprov.virtual import board as virtual

_SSH = prerequisites.Prerequisite("openssh-client", "ssh")


def missing_packages(boards: Iterable[Board]) -> list[str]:
    needed = [_SSH]
    for board in boards:
        needed += Plan.assumed(board).prerequisites
        needed += virtual.PREREQUISITES if board.sandboxed else ()
    return prerequisites.missing(needed)
