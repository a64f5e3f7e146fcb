"""The values that edgeprov writes to a board's clocks: governors, and frequency limits."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, get_args

from edgeprov.board.facts import Clock, Facts, unit_hz
from edgeprov.board.records import Manifest, RecordedChange

Kind = Literal["governor", "limits"]
"""Also the kinds under which the record of changes keeps the original values."""


@dataclass(frozen=True)
class ClockSetting:
    clock: Clock
    wanted: str
    """A governor's name, or the lowest and the highest frequency in the kernel's unit."""
    kind: Kind = "governor"

    @classmethod
    def fixed(cls, clock: Clock, hertz: int) -> "ClockSetting":
        return cls(clock, _limits(clock, hertz, hertz), "limits")

    @property
    def found(self) -> str:
        if self.kind == "governor":
            return self.clock.governor
        return _limits(self.clock, self.clock.floor_hz or 0, self.clock.limit_hz or 0)

    @property
    def is_set(self) -> bool:
        return self.found == self.wanted

    @property
    def undone(self) -> "ClockSetting":
        """The setting that brings back the value that the probe found."""
        return replace(self, wanted=self.found)

    @property
    def subject(self) -> str:
        return self.clock.title if self.kind == "governor" else self.clock.name

    def describe(self, value: str) -> str:
        if self.kind == "governor":
            return value
        numbers = [int(word) for word in value.split() if word.isdecimal()]
        match [number * unit_hz(self.clock.kind) // 10**6 for number in numbers]:
            case [lowest, highest] if highest:
                return f"{highest} MHz" if lowest == highest else f"{lowest}-{highest} MHz"
        return "unlimited"

    @property
    def summary(self) -> str:
        """The change, as a phrase that can follow "would"."""
        before, after = self.describe(self.found), self.describe(self.wanted)
        return f"change the {self.subject} from {before} to {after}"


def _limits(clock: Clock, lowest_hz: int, highest_hz: int) -> str:
    return f"{lowest_hz // unit_hz(clock.kind)} {highest_hz // unit_hz(clock.kind)}"


def of_manifest(manifest: Manifest, facts: Facts) -> list[ClockSetting]:
    """List the settings that a generation makes, for the clocks that the board has."""
    governors, limits = manifest.governors, manifest.limits
    return [
        *(ClockSetting(c, governors[c.device]) for c in facts.clocks if c.device in governors),
        *(ClockSetting(c, limits[c.device], "limits") for c in facts.clocks if c.device in limits),
    ]


def originals(changes: Iterable[RecordedChange], facts: Facts) -> list[ClockSetting]:
    """List the settings that the board had before edgeprov. Of two records, the last counts."""
    before = {(change.kind, change.subject): change.before for change in changes}
    return [
        ClockSetting(clock, before[kind, clock.device], kind)
        for kind in get_args(Kind)
        for clock in facts.clocks
        if (kind, clock.device) in before
    ]


def released(facts: Facts, wanted: Iterable[ClockSetting]) -> list[ClockSetting]:
    """List the original value of each live setting that `wanted` lacks."""
    live = {(each.kind, each.clock.device) for each in of_manifest(facts.manifest, facts)}
    dropped = live - {(each.kind, each.clock.device) for each in wanted}
    found = originals(facts.changes or [], facts)
    return [each for each in found if (each.kind, each.clock.device) in dropped]


def arguments(settings: Iterable[ClockSetting]) -> list[str]:
    """Return the arguments of scripts/clocks.sh."""
    return [word for each in settings for word in (each.kind, each.wanted, each.clock.device)]
