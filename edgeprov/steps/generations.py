"""`generations`: listing the generations that a board has. Nothing here changes the board."""

from edgeprov.board import clock_settings
from edgeprov.board.facts import CLOCK_NAMES, Facts
from edgeprov.board.stored_generations import StoredGeneration, StoredGenerations
from edgeprov.results.report import GenerationReport
from edgeprov.steps.common import probing
from edgeprov.steps.common.session import BoardSession


def generations(session: BoardSession) -> None:
    facts = probing.update_facts(session)
    if facts.live or facts.changes is not None:
        stored = StoredGenerations.read(session.shell, session.prefix)
        session.report.generations = [_describe(each, facts) for each in stored.once_live]


def _describe(generation: StoredGeneration, facts: Facts) -> GenerationReport:
    manifest, proofs = generation.manifest, generation.proofs
    clocks = (
        f"{CLOCK_NAMES[each.clock.kind]} {each.describe(each.wanted)}"
        for each in clock_settings.of_manifest(manifest, facts)
    )
    return GenerationReport(
        id=generation.id,
        live=generation.id == facts.live,
        date=generation.date,
        previous=proofs.previous,
        failed=proofs.unconfirmed,
        engines={name: list(engine.models) for name, engine in manifest.engines.items()},
        apps={name: app.key for name, app in manifest.apps.items()},
        variables=list(manifest.variables),
        clocks=list(dict.fromkeys(clocks)),
    )
