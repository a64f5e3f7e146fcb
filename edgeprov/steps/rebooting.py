"""Showing that a board comes back from a reboot as it was left."""

import contextlib
import time
from collections.abc import Callable

from edgeprov import drift
from edgeprov.board import governors
from edgeprov.errors import EdgeprovError, OrphanedError, UnreachableError
from edgeprov.steps import reproving
from edgeprov.steps.run import Run

_POLL_SECONDS = 2
_BOOT_SCRIPT_SECONDS = 60
"""The SSH server may start before the script that sets the governors."""


def reboot(run: Run) -> None:
    """No Linux board is repaired afterwards, so that what passes is its own doing."""
    boot, patience = run.state.facts.boot, run.board.settings.reboot_timeout
    if not boot:
        raise EdgeprovError("it has no /proc/sys/kernel/random/boot_id, which shows a reboot")
    run.say("rebooting")
    with contextlib.suppress(UnreachableError):
        run.as_root("reboot")
    run.report.changed = True
    if not _eventually(run, lambda: run.state.facts.boot != boot, patience):
        raise UnreachableError(
            f"it was told to reboot, and had not come back {patience} seconds later "
            "(see edgeprov_reboot_timeout)"
        )

    def in_force() -> bool:
        return all(governor.in_force for governor in run.plan.governors)

    if run.state.facts.android and not in_force():  # It has no boot script.
        run.set_governors(governors.arguments(run.plan.governors))
    if not in_force():
        _eventually(run, in_force, min(patience, _BOOT_SCRIPT_SECONDS))
    plan, state = run.plan, run.state
    run.report_what_is_there(plan)
    if lost := list(plan.changes(state.failures)):
        raise EdgeprovError(f"after a reboot: {'; '.join(drift.describe(plan, lost))}")
    failed = reproving.prove_again(run)
    run.make_live(state.facts.live or "", state.facts.proofs)
    if failed:
        raise EdgeprovError("\n".join(f"after a reboot: {cause}" for cause in failed))


def _eventually(run: Run, holds: Callable[[], bool], seconds: int) -> bool:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
        try:
            run.probe()
        except OrphanedError:
            raise
        except EdgeprovError:  # A board that is going down or coming up can fail in any way.
            continue
        if holds():
            return True
    return False
