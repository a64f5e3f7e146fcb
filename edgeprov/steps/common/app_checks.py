"""Running the apps' own checks in a generation, with the witness in front of the driver."""

import logging
from collections.abc import Iterable

from edgeprov.board import layout
from edgeprov.board.generation import Generation
from edgeprov.board.records import AppCheck
from edgeprov.board_tools import witness
from edgeprov.engines.output import RunOutput
from edgeprov.plan import apps
from edgeprov.plan.plan import Plan
from edgeprov.steps.common import recovery
from edgeprov.steps.common.reporting import report_apps
from edgeprov.steps.common.session import BoardSession
from edgeprov.steps.common.smoke_run import output_of
from edgeprov.transport.shell import ExtraLimits
from edgeprov.util import dates, private_text

logger = logging.getLogger(__name__)

_OUTPUT_BYTES = 8 << 10
_LINES_SHOWN = 10


def check(session: BoardSession, plan: Plan, names: Iterable[str]) -> list[str]:
    """Run these apps' checks in the planned generation. Returns the failures."""
    generation, failures = plan.generation(session.state.left_out), {}
    for name in names:
        logger.info("running the check of %s", name)
        output = _run(session, generation, name)
        session.state.app_checks.pop(name, None)
        if output.status != 0:
            failures[name] = _describe_failure(session, name, output)
            continue
        devices = witness.read(output.opencl_trace)
        session.state.app_checks[name] = AppCheck(
            conditions=apps.conditions(plan, generation),
            date=dates.now(),
            kernels=sum(device.kernels for device in devices),
            device=devices[0].name if devices else None,
        )
    report_apps(session, generation.manifest)
    for report in (report for report in session.report.apps if report.name in failures):
        report.check, report.cause = "failed", failures[report.name]
    return list(failures.values())


def check_again(session: BoardSession) -> list[str]:
    """Run every check of the live generation, and update the facts' proofs."""
    names = [name for name, app in session.facts.manifest.apps.items() if app.check]
    failures = check(session, session.make_plan(), names)
    session.facts.proofs.apps = dict(session.state.app_checks)
    return failures


def _run(session: BoardSession, generation: Generation, name: str) -> RunOutput:
    timeout_s = session.board.settings.smoke_timeout
    arguments = [f"{session.prefix}/{generation.folder}", str(timeout_s), str(_OUTPUT_BYTES)]
    arguments += [" ".join(session.facts.manifest.variables), "/dev/null", "", "", "", ""]
    # With a private argument, the log leaves the check's output out.
    arguments += ["sh", private_text.PrivateArgument(layout.check_script(name))]
    with recovery.after_hang_in(session, f"the check of {name}"):
        reply = session.shell.run("smoke", *arguments, extra=ExtraLimits(timeout_s))
    return output_of(session, reply)


def _describe_failure(session: BoardSession, name: str, output: RunOutput) -> str:
    if output.status is None:
        seconds = session.board.settings.smoke_timeout
        heading = (
            f"The check of {name} was stopped after {seconds} seconds. If it is only slow, raise "
            "edgeprov_smoke_timeout."
        )
    else:
        heading = f"The check of {name} ended with status {output.status}."
    last_lines = [*output.stdout[-_LINES_SHOWN:], *output.stderr[-_LINES_SHOWN:]]
    return private_text.quote(heading, last_lines)
