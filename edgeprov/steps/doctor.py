"""`doctor`: checking a board as its login user, and applying the safe fixes."""

import logging
from collections.abc import Callable

from pydantic import BaseModel

from edgeprov.doctor.findings import Remedy, first_problem
from edgeprov.steps.access import commands
from edgeprov.steps.proving import diagnosis
from edgeprov.steps.session import BoardSession
from edgeprov.util.errors import EdgeprovError

logger = logging.getLogger(__name__)


class DoctorParams(BaseModel):
    fix: bool


def doctor(
    session: BoardSession, params: DoctorParams, dry_run: bool, log_in_again: Callable[[], None]
) -> None:
    """Check the board. With `fix`, check again after each fix, which may uncover more."""
    applied: list[Remedy] = []
    while True:
        findings = diagnosis.check_live_generation(session)
        remedies = [f.steps for f in findings if params.fix and f.steps and f.steps not in applied]
        if dry_run or not remedies:
            session.report.changes += [remedy.summary for remedy in remedies]
            break
        with session.exclusive("doctor --fix") as locked:
            for remedy in remedies:
                _apply(locked, remedy)
                session.report.changes.append(remedy.summary)
        applied += remedies
        log_in_again()
    problem = first_problem(findings)
    if problem and problem.state == "broken":
        raise EdgeprovError(f"The first problem is with the {problem}")


def _apply(session: BoardSession, remedy: Remedy) -> None:
    logger.info("about to %s", remedy.summary)
    commands.write_files(session, remedy.files)
    if remedy.package:
        commands.install_package(session, remedy.package)
    if remedy.add_to_group:
        commands.change(session, "add_to_group", *remedy.add_to_group)
