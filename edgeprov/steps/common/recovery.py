"""Bringing back a board that a faulty driver has frozen."""

import contextlib
import logging
from collections.abc import Callable, Iterator

from edgeprov.steps.common import probing, waiting
from edgeprov.steps.common.session import BoardSession
from edgeprov.util.errors import CommandTimeoutError, EdgeprovError, UnreachableError

logger = logging.getLogger(__name__)


class HungError(EdgeprovError):
    """The board hung, and is back after a power cycle. The session has its new facts."""


@contextlib.contextmanager
def after_hang_in(session: BoardSession, step: str) -> Iterator[None]:
    """Cycle the power once if the board hangs in this block, which uses the GPU or the NPU."""
    try:
        yield
    except UnreachableError as error:
        heading = f"The board stopped answering during {step}."
        if not session.cycle_power:
            advice = "With edgeprov_power_cycle, edgeprov can restart a board that hangs."
            raise UnreachableError(f"{heading} {error}\n{advice}") from error
        # After a timeout the board may still answer, while its driver is stuck in the kernel.
        if not isinstance(error, CommandTimeoutError) and _answers(session):
            ending = "It answers again, so its power was not cycled."
            raise UnreachableError(f"{heading} {error}\n{ending}") from error
        logger.info("the board hung during %s: cycling its power", step)
        try:
            outcome = _restart(session, session.cycle_power)
        except EdgeprovError as failure:
            raise UnreachableError(f"The board hung during {step}. {failure}") from error
        raise HungError(f"The board hung during {step}. {outcome}") from error


def _answers(session: BoardSession) -> bool:
    try:
        probing.read_facts(session, quick=True)
    except UnreachableError:
        return False
    return True


def _restart(session: BoardSession, cycle_power: Callable[[], None]) -> str:
    """Cycle the power, and confirm that the board is as it was. Returns a sentence about that."""
    before, had_clocks_set = session.facts, not session.make_plan().clock_changes
    cycle_power()
    waiting.for_new_boot(session, "power cycle")
    after = session.facts
    if after.live != before.live or (before.live_is_intact and not after.live_is_intact):
        raise EdgeprovError(
            "After a power cycle, its live generation is damaged or is another one. Run "
            "`edgeprov status`."
        )
    if had_clocks_set:
        waiting.for_clocks(session)
    after = session.facts
    after.driver_digest = before.driver_digest
    with_what = f" with generation {after.live} live" if after.live else ""
    return f"Its power was cycled, and it came back{with_what}."
