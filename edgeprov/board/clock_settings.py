"""The values that edgeprov writes to a board's clocks: governors, and frequency limits."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, get_args

from edgeprov.board.facts import Clock, Facts, same_hz, to_mhz, unit_hz
from edgeprov.board.records import Manifest, RecordedChange

Kind = Literal["governor", "limits", "floor"]
"""Also the kinds under which the record of changes keeps the original values.

`floor` sets only the lower of the two limits. The settings are written in this order.
"""


@dataclass(frozen=True)
class ClockSetting:
    clock: Clock
    wanted: str
    """A governor's name, both limits, or the lower one. Frequencies are in the kernel's unit."""
    kind: Kind = "governor"

    @classmethod
    def fixed(cls, clock: Clock, hertz: int) -> "ClockSetting":
        return cls(clock, _words(clock, hertz, hertz), "limits")

    @classmethod
    def floor(cls, clock: Clock, hertz: int) -> "ClockSetting":
        return cls(clock, _words(clock, hertz), "floor")

    @property
    def found(self) -> str:
        if self.kind == "governor":
            return self.clock.governor
        if self.kind == "floor":
            return _words(self.clock, self.clock.floor_hz)
        return _words(self.clock, self.clock.floor_hz, self.clock.limit_hz)

    @property
    def is_set(self) -> bool:
        if self.kind == "governor":
            return self.found == self.wanted
        found = self.hertz(self.found)
        wanted = self.hertz(self.wanted)
        if self.kind == "floor" and self.clock.limit_hz:
            # The kernel never shows a minimum that is above the maximum.
            wanted = [min(each, self.clock.limit_hz) for each in wanted]
        return len(found) == len(wanted) and all(map(same_hz, found, wanted))

    @property
    def subject(self) -> str:
        if self.kind == "governor":
            return self.clock.title
        return f"lowest {self.clock.name}" if self.kind == "floor" else self.clock.name

    def hertz(self, value: str) -> list[int]:
        return [int(word) * unit_hz(self.clock.kind) for word in value.split() if word.isdecimal()]

    def describe(self, value: str) -> str:
        if self.kind == "governor":
            return value
        match [to_mhz(hertz) for hertz in self.hertz(value)]:
            case [lowest] if lowest:
                return f"{lowest} MHz"
            case [lowest, highest] if highest:
                return f"{highest} MHz" if lowest == highest else f"{lowest}-{highest} MHz"
        return "unlimited"

    @property
    def summary(self) -> str:
        """The change, as a phrase that can follow "would"."""
        after = self.describe(self.wanted)
        if not self.clock.device:
            return f"set the {self.subject} to {after}"
        return f"change the {self.subject} from {self.describe(self.found)} to {after}"


def _words(clock: Clock, *hertz: int | None) -> str:
    return " ".join(str((each or 0) // unit_hz(clock.kind)) for each in hertz)


def of_manifest(manifest: Manifest, facts: Facts) -> list[ClockSetting]:
    """List the settings that a generation makes, for the clocks that the board has."""
    values: dict[Kind, dict[str, str]] = {
        "governor": manifest.governors,
        "limits": manifest.limits,
        "floor": manifest.floors,
    }
    return [
        ClockSetting(clock, by_device[clock.device], kind)
        for kind, by_device in values.items()
        for clock in facts.clocks
        if clock.device in by_device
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


def recorded(kind: Kind, clock: Clock, facts: Facts) -> str | None:
    """Return the original value of one setting, if the board's record has it."""
    found = originals(facts.changes or [], facts)
    return next((each.wanted for each in found if _slot(each) == (kind, clock.device)), None)


def _slot(setting: ClockSetting) -> tuple[Kind, str]:
    return setting.kind, setting.clock.device


def released(facts: Facts, wanted: Iterable[ClockSetting]) -> list[ClockSetting]:
    """List the original value of each live setting that `wanted` lacks."""
    kept = set(map(_slot, wanted))
    kept |= {("floor", device) for kind, device in kept if kind == "limits"}
    dropped = set(map(_slot, of_manifest(facts.manifest, facts))) - kept
    return [each for each in originals(facts.changes or [], facts) if _slot(each) in dropped]


def pending(settings: Iterable[ClockSetting], facts: Facts) -> list[ClockSetting]:
    """List the settings that must be written.

    A new floor is always written. A low maximum can hide that it is missing, and releasing a
    fixed clock overwrites it.
    """
    return [
        each
        for each in settings
        if not each.is_set
        or (each.kind == "floor" and each.clock.device not in facts.manifest.floors)
    ]


def is_throttled(clock: Clock, facts: Facts) -> bool:
    """Whether the clock's files may show the limit for a hot chip, in place of the written one.

    Rockchip's kernels also lower a hot chip's clocks without a cooling device.
    """
    return facts.heat.is_cooling(clock.device) or (facts.heat.is_hot and clock.is_capped)


def last_written(setting: ClockSetting, facts: Facts) -> str:
    """Return the value that the setting's files were last given, by edgeprov or by the user.

    Reading a limit gives the result of every request, the one for a hot chip included. Writing
    that result back would keep the clock slow after the chip has cooled.
    """
    clock = setting.clock
    if setting.kind == "governor" or not is_throttled(clock, facts):
        return setting.found
    live = facts.manifest
    known = live.limits.get(clock.device) or recorded("limits", clock, facts) or ""
    if len(limits := known.split()) != 2:
        # A minimum that equals the maximum may only have been pushed down by it.
        is_hidden = clock.floor_hz == clock.limit_hz
        lowest = min(clock.available_hz, default=0) if is_hidden else clock.floor_hz
        limits = _words(clock, lowest, clock.maximum_hz).split()
    limits[0] = live.floors.get(clock.device, limits[0])
    return limits[0] if setting.kind == "floor" else " ".join(limits)


def undoing(settings: Iterable[ClockSetting], facts: Facts) -> list[ClockSetting]:
    """List the settings that bring back what the board had when it was probed."""
    return [replace(each, wanted=last_written(each, facts)) for each in settings]


def _original(setting: ClockSetting, facts: Facts) -> str:
    """Return the value to record. A minimum that edgeprov has raised is not the original one."""
    words = last_written(setting, facts).split(" ")
    clock = setting.clock
    live = facts.manifest
    if setting.kind == "limits" and clock.device in live.floors:
        words[0] = recorded("floor", clock, facts) or words[0]
    if setting.kind == "floor" and clock.device in live.limits:
        words[0] = (recorded("limits", clock, facts) or words[0]).split(" ")[0]
    return " ".join(words)


def arguments(settings: Iterable[ClockSetting]) -> list[str]:
    """Return the kind, the value and the device of each setting."""
    return [word for each in settings for word in (each.kind, each.wanted, each.clock.device)]


def script_arguments(settings: Iterable[ClockSetting], facts: Facts | None = None) -> list[str]:
    """Return the arguments of scripts/clocks.sh. At boot there are no facts, and no record."""
    words = []
    for each in sorted(settings, key=lambda setting: get_args(Kind).index(setting.kind)):
        words += [*arguments([each]), _original(each, facts) if facts else ""]
    return words
