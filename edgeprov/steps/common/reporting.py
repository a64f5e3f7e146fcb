"""Filling in a board's report from its plan and its proofs."""

from edgeprov.board import services
from edgeprov.board.records import Manifest
from edgeprov.plan import apps, drift
from edgeprov.plan.plan import Plan
from edgeprov.results.report import AppReport, Outcome
from edgeprov.steps.common.session import BoardSession


def start_report(session: BoardSession, plan: Plan) -> None:
    """Start a new report with the plan's builds, and choose the host that makes them."""
    host = plan.toolchain.host if plan.setups else None
    session.state.outcome = Outcome.planned(plan, session.cache)
    session.state.build_host = host.name if host else session.board.name


def use_valid_proofs(session: BoardSession, plan: Plan) -> None:
    """Take the board's stored proofs that are still valid, so those tests are not repeated.

    A test that has failed earlier in this run stays in the report.
    """
    stored = {name: plan.valid_proof(name) for name in plan.setups}
    state = session.state
    failed = {name: proof for name, proof in state.proofs.items() if name in state.failures}
    state.proofs = {name: proof for name, proof in stored.items() if proof} | failed
    state.app_checks = apps.valid_checks(plan)


def report_board_state(session: BoardSession, plan: Plan) -> None:
    """Report the live generation, the clocks, the smoke tests and the apps."""
    session.report.generation = session.facts.live
    session.report.governors = list({s.clock.device: s.clock for s in plan.clocks}.values())
    session.report.smoke = [
        each for proof in session.state.proofs.values() for each in proof.smokes
    ]
    live = (it for name, it in drift.live_proofs(plan).items() if name not in session.state.proofs)
    session.report.live_smoke = [each for proof in live for each in proof.smokes]
    report_apps(session, session.facts.manifest)


def report_apps(session: BoardSession, manifest: Manifest) -> None:
    """Report the checks that have passed, and the state of each service."""
    session.report.apps = [AppReport(name=name) for name in manifest.apps]
    for report in session.report.apps:
        if check := session.state.app_checks.get(report.name):
            report.check, report.kernels, report.device = "passed", check.kernels, check.device
        if report.name in session.facts.manifest.services:
            service = session.facts.services.get(report.name)
            report.service = service.state if service else "stopped"
            report.healthy = not services.problem(report.name, service, session.report.generation)


def how_to_leave_out(session: BoardSession) -> list[str]:
    """Name the failed engines, and the setting that leaves them out, if the board has others."""
    failed = [name for name in session.state.engines if name in session.state.failures]
    others = [name for name in session.state.engines if name not in failed]
    if not (failed and others and session.board.scope.is_full):
        return []
    them = "that engine" if len(failed) == 1 else "those engines"
    return [
        f"{', '.join(failed)} failed. To leave {them} out, give the board "
        f"`edgeprov_engines: [{', '.join(others)}]`."
    ]
