"""Which of the apps' checks must run, and whether their services must be restarted."""

from collections.abc import Collection

from edgeprov.board import services
from edgeprov.board.facts import Facts
from edgeprov.board.generation import Generation
from edgeprov.board.records import AppCheck
from edgeprov.plan.plan import Plan
from edgeprov.util import private_text
from edgeprov.util.hashing import fingerprint


def conditions(plan: Plan, generation: Generation) -> str:
    """Hash everything that a check's result depends on. An app may use all of its generation."""
    return fingerprint([generation.id, plan.facts.kernel, plan.driver.stamps])


def valid_checks(plan: Plan, failed: Collection[str] = ()) -> dict[str, AppCheck]:
    """Return the board's stored results that still hold."""
    if plan.missing_apps or not (stored := plan.facts.proofs.apps):
        return {}
    wanted = conditions(plan, plan.generation(failed))
    return {name: check for name, check in stored.items() if check.conditions == wanted}


def unchecked(plan: Plan, failed: Collection[str] = ()) -> list[str]:
    valid, apps = valid_checks(plan, failed), plan.generation(failed).manifest.apps
    return [name for name, app in apps.items() if app.check and name not in valid]


def without_data_folder(plan: Plan) -> list[str]:
    return [name for name in plan.generation().apps if name not in plan.facts.data_folders]


def service_problems(facts: Facts) -> list[str]:
    """Describe how the services differ from those of the live generation."""
    wanted, found = facts.manifest.services, []
    for name in wanted:
        if problem := services.problem(name, facts.services.get(name), facts.live):
            found.append(private_text.quote(problem, facts.service_output.get(name, [])))
    for name in facts.services:
        if name not in wanted:
            found.append(f"The service {name} is running, and is not live.")
    return found


def service_changes(plan: Plan, failed: Collection[str] = ()) -> list[str]:
    """List what happens to each service. Either all are restarted, or none is."""
    facts, generation = plan.facts, plan.generation(failed)
    missing = plan.missing_apps + plan.missing_parts(plan.setups.keys() - failed)
    is_as_planned = facts.live == generation.id and facts.live_is_intact and not missing
    if is_as_planned and not facts.proofs.unconfirmed and not service_problems(facts):
        return []
    return describe_restart(facts, generation.manifest.services)


def describe_restart(facts: Facts, wanted: Collection[str]) -> list[str]:
    stops = [f"stop the service {name}" for name in facts.services if name not in wanted]
    return stops + [
        f"{'restart' if n in facts.services else 'start'} the service {n}" for n in wanted
    ]
