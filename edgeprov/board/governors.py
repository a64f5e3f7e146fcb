"""Which governor each clock of a board should have."""

from collections.abc import Iterable
from dataclasses import dataclass

from edgeprov.board.facts import CLOCK_NAMES, Clock, ClockKind, Facts
from edgeprov.config.board import Board
from edgeprov.config.settings import KEEP


@dataclass(frozen=True)
class Governor:
    clock: Clock
    wanted: str

    @property
    def in_force(self) -> bool:
        return self.clock.governor == self.wanted


def asked_for(board: Board) -> dict[ClockKind, str]:
    settings = board.settings
    names: dict[ClockKind, str] = {
        "gpu": settings.gpu_governor,
        "cpu": settings.cpu_governor,
        "memory": settings.memory_governor,
        "npu": settings.npu_governor or ("performance" if board.uses("npu") else KEEP),
    }
    return {kind: name for kind, name in names.items() if name != KEEP}


def _unrooted(facts: Facts) -> bool:
    return facts.android and not facts.androids_root


def managed(board: Board, facts: Facts) -> list[Governor]:
    asked = {} if _unrooted(facts) else asked_for(board)
    return [Governor(clock, asked[clock.kind]) for clock in facts.clocks if clock.kind in asked]


def notes(board: Board, facts: Facts) -> list[str]:
    why = "the device is not rooted" if _unrooted(facts) else "this kernel has no node for it"
    taken_care_of = {governor.clock.kind for governor in managed(board, facts)}
    return [
        f"the {CLOCK_NAMES[kind]} governor was not set: {why}"
        for kind in asked_for(board)
        if kind not in taken_care_of
    ]


def arguments(governors: Iterable[Governor]) -> list[str]:
    """For governors.sh."""
    return [word for governor in governors for word in (governor.wanted, governor.clock.device)]
