"""Checking that a board comes back from a reboot as it was provisioned."""

import contextlib
import logging

from edgeprov.plan import drift
from edgeprov.plan.changes import changes_for
from edgeprov.steps.common import app_checks, commands, proving, services, waiting
from edgeprov.steps.common.reporting import report_board_state
from edgeprov.steps.common.session import BoardSession
from edgeprov.util.errors import EdgeprovError, UnreachableError

logger = logging.getLogger(__name__)


def reboot_and_check(session: BoardSession) -> None:
    """Reboot, and repeat the smoke tests. Nothing is repaired on a Linux board in between."""
    if not session.facts.boot:
        raise EdgeprovError(
            "The board has no /proc/sys/kernel/random/boot_id, so edgeprov cannot see a reboot."
        )
    logger.info("rebooting")
    with contextlib.suppress(UnreachableError):
        commands.run_as_root(session, "reboot")
    session.report.changed = True
    waiting.for_new_boot(session, "reboot")
    waiting.for_clocks(session)
    try:
        services.require_up(session, session.facts.manifest)
    except services.ServiceError as error:
        raise EdgeprovError(f"After the reboot: {error}") from error
    plan = session.make_plan()
    report_board_state(session, plan)
    if lost := changes_for(plan, session.state.failures):
        raise EdgeprovError("After the reboot: " + "\n".join(drift.describe(plan, lost)))
    failures = proving.prove_again(session) + app_checks.check_again(session)
    commands.switch(session, session.facts.live or "", session.facts.proofs)
    if failures:
        raise EdgeprovError("\n".join(f"After the reboot: {cause}" for cause in failures))
