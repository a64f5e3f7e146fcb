"""Getting a board back: after a reboot, or after a faulty driver has frozen it."""

import contextlib
import logging
import time
from collections.abc import Callable, Iterator

from edgeprov.board import governors
from edgeprov.board.facts import Facts
from edgeprov.config.board import Board
from edgeprov.steps.access import commands, probing
from edgeprov.steps.session import BoardSession
from edgeprov.util.errors import CommandTimeoutError, EdgeprovError, OrphanedError, UnreachableError

logger = logging.getLogger(__name__)
_POLL_SECONDS = 2
_BOOT_SCRIPT_SECONDS = 60
"""The SSH server may start before a driver has loaded, or before the clocks are set."""

_Condition = Callable[[Facts], bool]


class HungError(EdgeprovError):
    """The board hung, and is back with these facts."""

    def __init__(self, message: str, facts: Facts) -> None:
        super().__init__(message)
        self.facts = facts


class NotCycledError(UnreachableError):
    """The board stopped answering, and its power was not cycled. It may come back by itself."""


@contextlib.contextmanager
def after_hang_in(session: BoardSession, step: str) -> Iterator[None]:
    """Cycle the power once if the board hangs in this block, which uses the GPU or the NPU."""
    try:
        yield
    except UnreachableError as error:
        heading = f"The board stopped answering during {step}."
        if not session.cycle_power:
            advice = "With edgeprov_power_cycle, edgeprov can restart a board that hangs."
            raise NotCycledError(f"{heading} {error}\n{advice}") from error
        # After a timeout the board may still answer, while its driver is stuck in the kernel.
        if not isinstance(error, CommandTimeoutError) and _answers(session):
            ending = "It answered again, so its power was not cycled."
            raise NotCycledError(f"{heading} {error}\n{ending}") from error
        logger.info("the board hung during %s: cycling its power", step)
        try:
            session.cycle_power()
            facts = _await_same_board(session, "power cycle", with_new_boot=True)
        except EdgeprovError as failure:
            raise UnreachableError(f"The board hung during {step}. {failure}") from error
        message = f"The board hung during {step}. Its power was cycled, and it {_came_back(facts)}."
        raise HungError(message, facts) from error


def wait_for_return(session: BoardSession, hang: NotCycledError) -> HungError:
    """Wait until a watchdog, the user or time has brought the board back."""
    boot = session.state.last_probe.boot
    logger.info(
        "the board has stopped answering: waiting up to %d seconds. If it does not restart by "
        "itself, switch it off and on.",
        session.board.settings.reboot_timeout,
    )
    try:
        facts = _await_same_board(session, "hang", with_new_boot=False)
    except EdgeprovError as failure:
        raise UnreachableError(f"{hang}\n{failure}") from hang
    how = "did not reboot" if facts.boot == boot else "rebooted"
    return HungError(f"{hang}\nThe board {how}, and it {_came_back(facts)}.", facts)


def _answers(session: BoardSession) -> bool:
    try:
        probing.read_facts(session, quick=True)
    except UnreachableError:
        return False
    return True


def _await_same_board(session: BoardSession, cause: str, with_new_boot: bool) -> Facts:
    """Wait for the board, and confirm that it is as it was."""
    before = session.state.last_probe
    after = await_board(session, cause, with_new_boot=with_new_boot)
    if after.live != before.live or (before.live_is_intact and not after.live_is_intact):
        raise EdgeprovError(
            "After the hang, its live generation is damaged or is another one. Run "
            "`edgeprov status`."
        )
    if governors.to_change(session.board, before):  # The boot script does not have those settings.
        return after
    return await_clocks(session, session.board, after)


def _came_back(facts: Facts) -> str:
    return f"came back with generation {facts.live} live" if facts.live else "came back"


def await_board(session: BoardSession, cause: str, *, with_new_boot: bool) -> Facts:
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


def await_clocks(session: BoardSession, board: Board, facts: Facts) -> Facts:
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
