"""Checking that a board comes back from a reboot as it was provisioned."""

import contextlib
import logging

from edgeprov.plan.changes import changes_for, drift_of
from edgeprov.plan.plan import Plan
from edgeprov.steps import reporting
from edgeprov.steps.access import commands, probing, recovery
from edgeprov.steps.deploying import services
from edgeprov.steps.proving import engine_tests
from edgeprov.steps.session import BoardSession
from edgeprov.util.errors import EdgeprovError, UnreachableError

logger = logging.getLogger(__name__)


def reboot_and_check(session: BoardSession, plan: Plan) -> None:
    """Reboot, and repeat the smoke tests. Nothing is repaired on a Linux board in between."""
    if not plan.facts.boot:
        raise EdgeprovError(
            "The board has no /proc/sys/kernel/random/boot_id, so edgeprov cannot see a reboot."
        )
    logger.info("rebooting")
    with contextlib.suppress(UnreachableError):
        commands.run_as_root(session, "reboot")
    session.report.changed = True
    facts = recovery.await_board(session, "reboot", with_new_boot=True)
    facts = recovery.await_clocks(session, plan.board, facts)
    try:
        facts = facts.but(services=services.require_up(session, facts.manifest))
    except services.ServiceError as error:
        raise EdgeprovError(f"After the reboot: {error}") from error
    plan = probing.plan_for(session, plan.board, facts, plan.app_builds)
    reporting.report_board(session, plan)
    if lost := changes_for(plan):
        raise EdgeprovError("After the reboot: " + "\n".join(drift_of(plan, lost)))
    proofs, failures = engine_tests.prove_again(session, plan)
    commands.switch(session, plan.generation.id, proofs)
    if failures:
        raise EdgeprovError("\n".join(f"After the reboot: {cause}" for cause in failures))
