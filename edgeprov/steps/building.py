"""Filling the cache. A failure here holds back one engine alone."""

from concurrent.futures import ThreadPoolExecutor

from edgeprov import prerequisites
from edgeprov.build.cache import locked
from edgeprov.build.maker import Maker
from edgeprov.build.recipe import Build
from edgeprov.build.remote import Link
from edgeprov.errors import EdgeprovError
from edgeprov.models.check import Findings, describe_operators
from edgeprov.steps.run import Run


def gather(run: Run) -> bool:
    """Get and check every source at once, so that none is found wanting after a long build."""
    # Only the probe could tell which release's compiler the board needs.
    with locked(run.cache.root / "locks/packages"):
        prerequisites.install(prerequisites.missing(run.plan.prerequisites), run.say)
    plan, maker = run.plan, Maker(run.cache, run.say)

    def fault(build: Build) -> str | None:
        try:
            maker.gather(build)
        except (EdgeprovError, OSError) as error:
            return f"{build.title}: {error}"
        return None

    builds = plan.builds(plan.kits)
    with ThreadPoolExecutor(len(builds)) as pool:
        faults = {build.key: pool.submit(fault, build) for build in builds}
        for engine in plan.kits:
            causes = [faults[build.key].result() for build in plan.builds([engine])]
            if any(causes):
                run.hold_back(engine, "\n".join(filter(None, causes)))
    return False


def build(run: Run, engine: str) -> bool:
    if engine in run.state.failures:
        return False
    plan, settings, made = run.plan, run.board.settings, set()
    maker = Maker(run.cache, run.say, settings.build_jobs, Link(run.shell, settings.prefix))
    sent = {part.key for part in plan.parts([engine]) if run.state.probed}
    for step in plan.builds([engine]):
        try:
            if maker.ensure(step):
                made.add(step.key)
            if step.key in sent:
                plan.require_fit(step, run.cache.get(step).receipt.needs)
        except (EdgeprovError, OSError) as error:
            run.hold_back(engine, f"{step.title}: {error}")
            break
        if step is plan.kits[engine].model and (on_cpu := Findings.read(run.cache, step).on_cpu):
            run.say(f"{step.title}: these run on the CPU: {describe_operators(on_cpu)}")
    for report in run.state.outcome.builds:
        report.cached &= report.key not in made
    return bool(made)
