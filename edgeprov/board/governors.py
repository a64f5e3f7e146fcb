"""Which governor each clock of a board should have."""

from edgeprov.board import clock_settings, fixed_clocks
from edgeprov.board.clock_settings import ClockSetting
from edgeprov.board.facts import CLOCK_NAMES, ClockKind, Facts
from edgeprov.config.board import Board
from edgeprov.config.settings import KEEP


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
    suspends = facts.has_mainline_gpu and facts.gpu_has_suspend_clock
    return suspends and (kind, governor) == ("gpu", "performance")


def why_performance_is_slow(facts: Facts) -> str:
    return (
        f"under {facts.gpu_driver}, `performance` holds the GPU at its lowest clock after its "
        "first idle period, because the device tree has an opp-suspend entry for it"
    )


def _why_not_set(kind: ClockKind, governor: str, facts: Facts) -> str | None:
    if _unrooted(facts):
        return "the device is not rooted"
    if not any(clock.kind == kind for clock in facts.clocks):
        return "this kernel has no node for it"
    if pins_lowest_clock(kind, governor, facts):
        return why_performance_is_slow(facts)
    return None


def managed(board: Board, facts: Facts) -> list[ClockSetting]:
    """List the governors that edgeprov sets. A role that does not manage them keeps them."""
    if not board.scope.governors:
        live = clock_settings.of_manifest(facts.manifest, facts)
        return [each for each in live if each.kind == "governor"]
    asked = asked_for(board)
    return [
        ClockSetting(clock, asked[clock.kind])
        for clock in facts.clocks
        if clock.kind in asked and not _why_not_set(clock.kind, asked[clock.kind], facts)
    ]


def competitors(board: Board, facts: Facts) -> list[str]:
    """Describe what else on the board sets a governor that edgeprov manages, with the fix."""
    found = (
        f"{setter.name} also sets the {CLOCK_NAMES[governor.clock.kind]} governor, and may undo "
        f"edgeprov's at each boot. Turn it off with {setter.how_to_disable}."
        for governor in managed(board, facts)
        for setter in facts.governor_setters
        if setter.conflicts_with(governor.clock.kind, governor.wanted)
    )
    return list(dict.fromkeys(found))


def capped(board: Board, facts: Facts) -> list[str]:
    """Describe each clock that matters, and that may not reach its device's highest frequency."""
    kinds = {*asked_for(board), "npu" if board.uses("npu") else "gpu"}
    fixed = {*facts.manifest.limits, *(s.clock.device for s in fixed_clocks.managed(board, facts))}
    return [
        f"The {clock.name} is capped at {clock.limit_hz // 10**6} MHz, and its maximum is "
        f"{clock.maximum_hz // 10**6} MHz. Either the chip is hot, or something has lowered its "
        f"{'scaling_max_freq' if clock.kind == 'cpu' else 'max_freq'}."
        for clock in facts.clocks
        if clock.kind in kinds and clock.device not in fixed and clock.limit_hz and clock.maximum_hz
        if clock.limit_hz // 10**6 < clock.maximum_hz // 10**6
    ]


def notes(board: Board, facts: Facts) -> list[str]:
    not_set = [
        f"The {CLOCK_NAMES[kind]} governor was not set: {why}."
        for kind, governor in asked_for(board).items()
        if (why := _why_not_set(kind, governor, facts))
    ]
    return not_set + competitors(board, facts) + capped(board, facts)
