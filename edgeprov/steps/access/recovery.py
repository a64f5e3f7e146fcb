"""Bringing back a board that a faulty driver has frozen."""

import contextlib
import logging
from collections.abc import Iterator

from edgeprov.board import governors
from edgeprov.board.facts import Facts
from edgeprov.steps.access import probing, waiting
from edgeprov.steps.session import BoardSession
from edgeprov.util.errors import CommandTimeoutError, EdgeprovError, UnreachableError

logger = logging.getLogger(__name__)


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
    after = waiting.for_return(session, cause, with_new_boot=with_new_boot)
    if after.live != before.live or (before.live_is_intact and not after.live_is_intact):
        raise EdgeprovError(
            "After the hang, its live generation is damaged or is another one. Run "
            "`edgeprov status`."
        )
    if governors.to_change(session.board, before):  # The boot script does not have those settings.
        return after
    return waiting.for_clocks(session, session.board, after)


def _came_back(facts: Facts) -> str:
    return f"came back with generation {facts.live} live" if facts.live else "came back"
