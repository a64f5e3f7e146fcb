"""Which governor each clock of a board should have."""

from edgeprov.board import clock_settings, fixed_clocks
from edgeprov.board.clock_settings import ClockSetting
from edgeprov.board.facts import CLOCK_NAMES, ClockKind, Facts, to_mhz
from edgeprov.config.board import Board
from edgeprov.config.settings import KEEP

_POLLING = "simple_ondemand"
"""This governor chooses a clock again and again, so it also applies the minimum after a resume."""


def asked_for(board: Board) -> dict[ClockKind, str]:
    """Return the governor that the settings ask for, for each kind of clock."""
    if not board.scope.governors:
        return {}
    settings = board.settings
    names: dict[ClockKind, str] = {
        "gpu": settings.gpu_governor,
        "cpu": settings.cpu_governor,
        "memory": settings.memory_governor,
        "npu": settings.npu_governor or ("performance" if board.uses("npu") else KEEP),
    }
    return {kind: name for kind, name in names.items() if name != KEEP}


def _unrooted(facts: Facts) -> bool:
    return facts.android and not facts.android_root


def pins_lowest_clock(kind: ClockKind, governor: str, facts: Facts) -> bool:
    """Whether `performance` would leave the GPU at the clock that it has when idle.

    The kernel resumes a GPU at its suspend clock, and `performance` sets a clock only once.
    """
    return facts.gpu_clock_drops_when_idle and (kind, governor) == ("gpu", "performance")


def why_performance_is_slow(facts: Facts) -> str:
    return (
        f"under {facts.gpu_driver}, `performance` holds the GPU at its lowest clock after its "
        "first idle period, because the device tree has an opp-suspend entry for it"
    )


def _why_not_set(kind: ClockKind, facts: Facts) -> str | None:
    if _unrooted(facts):
        return "the device is not rooted"
    if not any(clock.kind == kind for clock in facts.clocks):
        return "this kernel has no node for it"
    return None


def managed(board: Board, facts: Facts) -> list[ClockSetting]:
    """List the governors that edgeprov sets, and the minimum that takes the place of `performance`.

    A role that does not manage the governors keeps them.
    """
    if not board.scope.governors:
        live = clock_settings.of_manifest(facts.manifest, facts)
        return [each for each in live if each.kind != "limits"]
    asked = asked_for(board)
    fixed = fixed_clocks.asked_for(board)
    settings = []
    for clock in facts.clocks:
        if clock.kind not in asked or _why_not_set(clock.kind, facts):
            continue
        if not pins_lowest_clock(clock.kind, asked[clock.kind], facts):
            settings.append(ClockSetting(clock, asked[clock.kind]))
            continue
        settings.append(ClockSetting(clock, _POLLING))
        if clock.maximum_hz and clock.floor_hz is not None and clock.kind not in fixed:
            settings.append(ClockSetting.floor(clock, clock.maximum_hz))
    return settings


def with_fixed_clocks(board: Board, facts: Facts) -> list[ClockSetting]:
    """List all that a generation sets: the governors, and the fixed clocks."""
    return managed(board, facts) + fixed_clocks.managed(board, facts)


def to_change(board: Board, facts: Facts) -> list[ClockSetting]:
    """List the settings that differ on the board. A clock that is no longer fixed is released."""
    wanted = with_fixed_clocks(board, facts)
    released = [each for each in clock_settings.released(facts, wanted) if each.kind != "governor"]
    return clock_settings.pending(wanted + released, facts)


def competitors(board: Board, facts: Facts) -> list[str]:
    """Describe what else on the board sets a governor that edgeprov manages, with the fix."""
    found = (
        f"{setter.name} also sets the {CLOCK_NAMES[governor.clock.kind]} governor, and may undo "
        f"edgeprov's at each boot. Turn it off with {setter.how_to_disable}."
        for governor in managed(board, facts)
        for setter in facts.governor_setters
        if governor.kind == "governor"
        and setter.conflicts_with(governor.clock.kind, governor.wanted)
    )
    return list(dict.fromkeys(found))


def capped(board: Board, facts: Facts) -> list[str]:
    """Describe each clock that matters, and that may not reach its device's highest frequency."""
    kinds = {*asked_for(board), "npu" if board.uses("npu") else "gpu"}
    fixed = {*facts.manifest.limits, *(s.clock.device for s in fixed_clocks.managed(board, facts))}
    return [
        f"The {clock.name} is capped at {to_mhz(clock.limit_hz or 0)} MHz, and its maximum is "
        f"{to_mhz(clock.maximum_hz or 0)} MHz. Either the chip is hot, or something has lowered "
        f"its {'scaling_max_freq' if clock.kind == 'cpu' else 'max_freq'}."
        for clock in facts.clocks
        if clock.kind in kinds and clock.device not in fixed and clock.is_capped
    ]


def notes(board: Board, facts: Facts) -> list[str]:
    found = []
    for kind, governor in asked_for(board).items():
        if why := _why_not_set(kind, facts):
            found.append(f"The {CLOCK_NAMES[kind]} governor was not set: {why}.")
        elif pins_lowest_clock(kind, governor, facts):
            is_held = any(each.kind == "floor" for each in managed(board, facts))
            held = ", and its minimum is raised to the highest clock" if is_held else ""
            found.append(f"The GPU gets {_POLLING}{held}: {why_performance_is_slow(facts)}.")
    return found + competitors(board, facts) + capped(board, facts)
