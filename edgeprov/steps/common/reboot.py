"""Checking that a board comes back from a reboot as it was provisioned."""

import contextlib
import logging
import time
from collections.abc import Callable

from edgeprov.plan import drift
from edgeprov.plan.changes import changes_for
from edgeprov.steps.common import app_checks, commands, probing, proving, services
from edgeprov.steps.common.reporting import report_board_state
from edgeprov.steps.common.session import BoardSession
from edgeprov.util.errors import EdgeprovError, OrphanedError, UnreachableError

logger = logging.getLogger(__name__)

_POLL_SECONDS = 2
_BOOT_SCRIPT_SECONDS = 60
"""The SSH server may start before the script that sets the clocks."""


def reboot_and_check(session: BoardSession) -> None:
    """Reboot, and repeat the smoke tests. Nothing is repaired on a Linux board in between."""
    boot, timeout_s = session.facts.boot, session.board.settings.reboot_timeout
    if not boot:
        raise EdgeprovError(
            "The board has no /proc/sys/kernel/random/boot_id, so edgeprov cannot see a reboot."
        )
    logger.info("rebooting")
    with contextlib.suppress(UnreachableError):
        commands.run_as_root(session, "reboot")
    session.report.changed = True
    if not _wait_until(session, lambda: session.facts.boot != boot, timeout_s):
        raise UnreachableError(
            f"The board had not come back {timeout_s} seconds after the reboot. If it is only "
            "slow, raise edgeprov_reboot_timeout."
        )

    def clocks_are_set() -> bool:
        return not session.make_plan().clock_changes

    if session.facts.android and not clocks_are_set():  # Android has no boot script.
        commands.set_clocks(session, session.make_plan().clocks)
    if not clocks_are_set():
        _wait_until(session, clocks_are_set, min(timeout_s, _BOOT_SCRIPT_SECONDS))
    try:
        services.require_up(session, session.facts.manifest)
    except services.ServiceError as error:
        raise EdgeprovError(f"After the reboot: {error}") from error
    plan = session.make_plan()
    report_board_state(session, plan)
    if lost := changes_for(plan, session.state.failures):
        raise EdgeprovError(f"After the reboot: {' '.join(drift.describe(plan, lost))}")
    failures = proving.prove_again(session) + app_checks.check_again(session)
    commands.switch(session, session.facts.live or "", session.facts.proofs)
    if failures:
        raise EdgeprovError("\n".join(f"After the reboot: {cause}" for cause in failures))


def _wait_until(session: BoardSession, condition: Callable[[], bool], seconds: int) -> bool:
    """Probe the board until a condition holds. Returns false after the timeout."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
        try:
            probing.probe(session)
        except OrphanedError:
            raise
        except EdgeprovError:  # A board that is shutting down or booting can fail in any way.
            continue
        if condition():
            return True
    return False
