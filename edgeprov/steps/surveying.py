"""Finding out what must change."""

from edgeprov import drift, pinning
from edgeprov.plan import Change
from edgeprov.steps.run import Run


def survey(run: Run) -> list[Change]:
    """Compare the board with what it should be."""
    run.probe()
    run.adopt(plan := run.plan)
    changes = list(plan.changes())
    run.report.drift, run.report.notes = drift.describe(plan, changes), plan.notes
    run.take_standing_proofs(plan)
    run.report_what_is_there(plan)
    run.report.notes += pinning.review(run.board, run.state.facts.abi)
    if run.board.settings.reboot:
        changes.append(Change("reboot, and prove every engine again"))
    run.report.changes = [change.summary for change in changes]
    return changes


def assume(run: Run) -> None:
    """Plan its builds without asking it."""
    run.adopt(run.plan)
    run.report.notes += pinning.review(run.board, run.state.facts.abi)
