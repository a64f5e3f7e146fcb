"""Which governor each clock of a board should have."""

from collections.abc import Iterable
from dataclasses import dataclass

from edgeprov.board.facts import CLOCK_NAMES, Clock, ClockKind, Facts
from edgeprov.config.settings import KEEP, Settings


@dataclass(frozen=True)
class Governor:
    clock: Clock
    wanted: str

    @property
    def in_force(self) -> bool:
        return self.clock.governor == self.wanted


def asked_for(settings: Settings) -> dict[ClockKind, str]:
    names: dict[ClockKind, str] = {
        "gpu": settings.gpu_governor,
        "cpu": settings.cpu_governor,
        "memory": settings.memory_governor,
    }
    return {kind: name for kind, name in names.items() if name != KEEP}


def managed(settings: Settings, facts: Facts) -> list[Governor]:
    asked = asked_for(settings)
    return [Governor(clock, asked[clock.kind]) for clock in facts.clocks if clock.kind in asked]


def notes(settings: Settings, facts: Facts) -> list[str]:
    return [
        f"the {CLOCK_NAMES[kind]} governor was not set: this kernel has no node for it"
        for kind in asked_for(settings)
        if not any(clock.kind == kind for clock in facts.clocks)
    ]


def arguments(governors: Iterable[Governor]) -> list[str]:
    """For governors.sh."""
    return [word for governor in governors for word in (governor.wanted, governor.clock.device)]
