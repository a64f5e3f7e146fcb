"""The changes that take a board from its probed state to its plan."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from edgeprov.board import governors, storage
from edgeprov.plan import apps
from edgeprov.plan.plan import Plan


@dataclass(frozen=True)
class PlannedChange:
    summary: str
    """A phrase that can follow "would"."""
    path: str | None = None
    """The file that --diff shows, if there is one."""
    before: str = ""
    after: str = ""


def changes_for(plan: Plan, failed: Collection[str] = ()) -> list[PlannedChange]:
    """List what provisioning would change. Engines that have failed are left as they are."""
    return list(_changes(plan, failed))


def _changes(plan: Plan, failed: Collection[str]) -> Iterator[PlannedChange]:
    facts, generation = plan.facts, plan.generation(failed)
    engines = [name for name in plan.setups if name not in failed]
    if plan.driver.package:
        yield PlannedChange(f"install the OpenCL driver {plan.driver.package}")
    for part in [*plan.missing_parts(engines), *plan.missing_apps]:
        yield PlannedChange(f"install {part.title}")
    for name in apps.without_data_folder(plan):
        yield PlannedChange(f"make the data folder of {name}")
    for setting in plan.clock_changes:
        before, after = f"{setting.found}\n", f"{setting.wanted}\n"
        yield PlannedChange(setting.summary, setting.clock.device, before, after)
    for engine in engines:
        if not plan.valid_proof(engine):
            yield PlannedChange(f"run the smoke test of {engine}")
    for name in apps.unchecked(plan, failed):
        yield PlannedChange(f"run the check of {name}")
    if facts.live != generation.id or not facts.live_is_intact:
        verb = "repair" if facts.live == generation.id else "switch to"
        # The id depends on the driver's path, which is not known until the driver is installed.
        which = "a new generation" if plan.driver.package else f"generation {generation.id}"
        path = f"{generation.environment.root}/env.sh"
        yield PlannedChange(f"{verb} {which}", path, facts.live_env, generation.files["env.sh"])
    for file in plan.system_files(failed).pending(facts):
        after = f"a link to {file.content}\n" if file.kind == "link" else file.content
        yield PlannedChange(f"write {file.path}", file.path, facts.paths.get(file.path, ""), after)
    yield from map(PlannedChange, apps.service_changes(plan, failed))


def notes_for(plan: Plan) -> list[str]:
    """List what the inventory asks for and this board cannot have."""
    notes = governors.notes(plan.board, plan.facts) + plan.facts.heat.notes
    notes += plan.system_files().notes
    notes += stale_tunings(plan) + plan.board.known_failures(plan.facts.arch)
    if warning := storage.lost_at_reboot(plan.facts, plan.board.settings.prefix):
        notes.append(warning)
    for name, service in plan.facts.services.items():
        if service.exits and service.has_recovered:
            times = "once" if service.exits == 1 else f"{service.exits} times"
            notes.append(f"The service {name} has exited {times} since it was started.")
    for name in plan.kept_engines:
        notes.append(
            f"The engine {name} was kept without a new smoke test, because this play's variables "
            "do not describe the installed build."
        )
    return notes


def stale_tunings(plan: Plan) -> list[str]:
    return [tuned.note for tuned in plan.tunings.values() if tuned.note]
