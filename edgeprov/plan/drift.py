"""Describing how a board differs from its plan, for `status`."""

from collections.abc import Iterator

from edgeprov.board import layout
from edgeprov.board.facts import Facts
from edgeprov.board.records import Proof
from edgeprov.plan import apps, differences
from edgeprov.plan.changes import PlannedChange
from edgeprov.plan.plan import Plan

NOT_PROVISIONED = "The board has not been provisioned."
_MOST_FILES = 10


def describe(plan: Plan, changes: list[PlannedChange]) -> list[str]:
    """List the differences. The list is empty exactly when provisioning would change nothing."""
    if not changes:
        return []
    if not plan.facts.live:
        return [NOT_PROVISIONED]
    found = list(dict.fromkeys([*of_files(plan), *_settings(plan), *_proofs(plan), *_apps(plan)]))
    return found or [f"edgeprov needs to {change.summary}." for change in changes]


def of_files(plan: Plan) -> Iterator[str]:
    facts, prefix = plan.facts, plan.board.settings.prefix
    keys = [key for engine in facts.manifest.engines.values() for key in engine.parts.values()]
    keys += [app.key for app in facts.manifest.apps.values()]
    of_manifest = [layout.store_folder(key) for key in keys]
    shared = [layout.store_folder(part.key) for part in plan.parts([])]
    for folder in [layout.generation_folder(facts.live or ""), *of_manifest, *shared]:
        yield from _of_folder(facts, f"{prefix}/{folder}", folder)
    for folder in of_manifest:
        if folder not in facts.folders:
            yield f"{prefix}/{folder} was deleted."


def _of_folder(facts: Facts, path: str, folder: str) -> list[str]:
    changed = facts.damaged.get(folder, [])
    if folder in facts.of_another_user:
        return [f"{path} has private files of another login user than {facts.user}."]
    causes = dict.fromkeys(facts.wrong_modes.get(folder, []), "is missing or has other permissions")
    causes |= dict.fromkeys(changed, "was changed or deleted")
    lines = [f"{path}/{name} {cause}." for name, cause in causes.items()]
    if len(lines) > _MOST_FILES:
        lines[_MOST_FILES:] = [f"{len(lines) - _MOST_FILES} more files of {path} differ."]
    return lines


def _settings(plan: Plan) -> Iterator[str]:
    facts, generation = plan.facts, plan.generation()
    if plan.driver.package:
        yield f"The OpenCL driver {plan.driver.package} is not installed."
    elif facts.live != generation.id:
        yield f"Generation {facts.live} is live, and the inventory asks for {generation.id}."
        if facts.live_is_intact:
            yield from differences.with_reason(facts, generation)
    yield from differences.of_engines(plan)
    for setting in plan.clock_changes:
        found, wanted = setting.describe(setting.found), setting.describe(setting.wanted)
        yield f"The {setting.subject} is {found}, not {wanted}."
    for file in plan.system_files().pending(facts):
        yield f"{file.path} {'differs' if file.path in facts.paths else 'is missing'}."


def _proofs(plan: Plan) -> Iterator[str]:
    for engine in plan.setups:
        if not (proof := plan.facts.proofs.engines.get(engine)):
            yield f"{engine} has not passed a smoke test."
            continue
        yield from differences.since_proof(plan, proof)


def live_proofs(plan: Plan) -> dict[str, Proof]:
    """Return the proofs that hold for what is live, whatever the inventory asks for now."""
    facts = plan.facts
    if not facts.live_is_intact or any(of_files(plan)):
        return {}
    proofs = facts.proofs.engines
    return {name: it for name, it in proofs.items() if not any(differences.since_proof(plan, it))}


def _apps(plan: Plan) -> Iterator[str]:
    facts = plan.facts
    if facts.live == plan.generation().id:
        yield from (f"{name} has not passed its check." for name in apps.unchecked(plan))
        for name in apps.without_data_folder(plan):
            folder = layout.data_folder(plan.board.settings.prefix, name)
            yield f"{folder} is missing, or {facts.user} cannot write to it."
    yield from apps.service_problems(facts)
    if facts.proofs.unconfirmed:
        yield f"The services of generation {facts.live} have not been seen to stay up."
