"""Finding out what must change, and giving the board the OpenCL that all else needs."""

from edgeprov import drift
from edgeprov.board import identity, opencl
from edgeprov.errors import EdgeprovError
from edgeprov.plan import Change
from edgeprov.sources.base import PinnedFile
from edgeprov.sources.choice import first_available
from edgeprov.steps.run import Run, probe


def survey(run: Run) -> list[Change]:
    """Compare the board with what it should be."""
    run.state.outcome.board.generation = run.state.facts.live
    identity.check(run.board, run.state.facts)
    run.adopt(plan := run.plan)
    changes, report = list(plan.changes()), run.state.outcome.board
    report.changes = [change.summary for change in changes]
    report.drift, report.notes = drift.describe(plan), plan.notes
    run.state.proofs = {name: proof for name in plan.kits if (proof := plan.standing_proof(name))}
    run.report_what_is_there()
    return changes


def install_driver(run: Run) -> bool:
    package, prefix = run.plan.driver.package, run.board.settings.prefix
    if package is None:
        return False
    run.say(f"installing the OpenCL driver {package}")
    if isinstance(package, PinnedFile):
        downloads = run.cache.downloads
        deb = first_available([package], lambda f: f.fetch(downloads), opencl.SETTING, run.say)
        run.as_root("install_package", prefix, data=deb.read_bytes())
    else:
        run.as_root("install_package", prefix, package.package)
    run.state.facts = probe(run.board, run.shell)
    if run.plan.driver.package:
        raise EdgeprovError(
            f"{package} is installed, and the board still has no OpenCL driver. "
            f"{opencl.SETTING} must be {run.board.profile.spec.opencl_driver_advice}"
        )
    return True
