"""Waiting for a board that is booting. Each function returns the board's new facts."""

import time
from collections.abc import Callable

from edgeprov.board import governors
from edgeprov.board.facts import Facts
from edgeprov.config.board import Board
from edgeprov.steps.access import commands, probing
from edgeprov.steps.session import BoardSession
from edgeprov.util.errors import EdgeprovError, OrphanedError, UnreachableError

_POLL_SECONDS = 2
_BOOT_SCRIPT_SECONDS = 60
"""The SSH server may start before a driver has loaded, or before the clocks are set."""

_Condition = Callable[[Facts], bool]


def for_return(session: BoardSession, cause: str, *, with_new_boot: bool) -> Facts:
    """Wait until the board answers, and has its devices again."""
    before = session.state.last_probe
    timeout_s = session.board.settings.reboot_timeout

    def is_back(facts: Facts) -> bool:
        return not (with_new_boot and before.boot and facts.boot == before.boot)

    facts = _until(session, is_back, timeout_s)
    if not (facts and is_back(facts)):
        raise UnreachableError(
            f"The board had not come back {timeout_s} seconds after the {cause}. If it is only "
            "slow, raise edgeprov_reboot_timeout."
        )
    return _for_boot_script(session, facts, lambda now: _devices(before) <= _devices(now))


def for_clocks(session: BoardSession, board: Board, facts: Facts) -> Facts:
    """Give the boot script time to set the clocks. Android has none, so they are set here."""
    if facts.android and governors.to_change(board, facts):
        commands.set_clocks(session, facts, governors.with_fixed_clocks(board, facts))
    return _for_boot_script(session, facts, lambda now: not governors.to_change(board, now))


def _devices(facts: Facts) -> set[tuple[str, str]]:
    """List what a booting board gets one by one: clocks, device nodes, and the prefix's disk."""
    found = {("clock", clock.device) for clock in facts.clocks}
    found |= {("node", device) for device in facts.open_devices}
    return found | {("mount", each.mount_point) for each in facts.file_systems.values()}


def _for_boot_script(session: BoardSession, facts: Facts, is_done: _Condition) -> Facts:
    if is_done(facts):
        return facts
    seconds = min(session.board.settings.reboot_timeout, _BOOT_SCRIPT_SECONDS)
    return _until(session, is_done, seconds) or facts


def _until(session: BoardSession, condition: _Condition, seconds: int) -> Facts | None:
    """Probe until a condition holds, or the time is up. Returns the last facts, if any came."""
    deadline = time.monotonic() + seconds
    facts = None
    while time.monotonic() < deadline and not (facts and condition(facts)):
        time.sleep(_POLL_SECONDS)
        try:
            facts = probing.probe(session)
        except OrphanedError:
            raise
        except EdgeprovError:  # A board that is shutting down or booting can fail in any way.
            continue
    return facts
