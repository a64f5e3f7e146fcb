"""`rollback`: making the previous generation live again."""

from edgeprov.board import clock_settings, system_files
from edgeprov.board.environment import Environment
from edgeprov.board.stored_generations import StoredGeneration, StoredGenerations
from edgeprov.steps.common import checks, commands, probing
from edgeprov.steps.common.session import BoardSession
from edgeprov.util.errors import EdgeprovError


def rollback(session: BoardSession, dry_run: bool) -> None:
    """Switch back. This needs nothing from the cache, and only the prefix from the inventory."""
    with session.exclusive("rollback", dry_run):
        facts, report = probing.probe(session), session.report
        target = _previous(session)
        environment = Environment.of(session.prefix, target.manifest)
        checks.require_no_conflict(session, environment)
        wanted = clock_settings.of_manifest(target.manifest, facts)
        wanted += clock_settings.released(facts, wanted)
        clocks = [each for each in wanted if not each.is_set]
        report.changes = [each.summary for each in clocks]
        report.changes.append(f"switch back from generation {facts.live} to {target.id}")
        report.changed = True
        report.smoke = [each for proof in target.proofs.engines.values() for each in proof.smokes]
        report.notes = [
            "The next `edgeprov provision` undoes this, unless you revert the inventory."
        ]
        if any(proof.kernel != facts.kernel for proof in target.proofs.engines.values()):
            report.notes.append(f"Generation {target.id} was tested under another kernel.")
        if dry_run:
            return
        commands.set_clocks(session, clocks)
        commands.write_files(session, system_files.choose(environment, facts).pending(facts))
        # The switch comes last, so that an interrupted rollback can be repeated.
        commands.switch(session, target.id, target.proofs)


def _previous(session: BoardSession) -> StoredGeneration:
    facts = session.facts
    if not facts.live:
        raise EdgeprovError("The board has not been provisioned, so there is nothing to roll back.")
    generations = StoredGenerations.read(session.shell, session.prefix).generations
    if live := generations.get(facts.live):
        live.require_known_previous(session.prefix)
    if not (name := facts.proofs.previous):
        raise EdgeprovError(
            f"Generation {facts.live} is the board's first. To undo it, run `edgeprov remove`."
        )
    advice = f"Revert the inventory, and run `edgeprov provision`. {session.state.what_stays_live}"
    if not (target := generations.get(name)):
        raise EdgeprovError(f"The previous generation, {name}, has been deleted. {advice}")
    probing.verify(session, target.folders)
    if damaged := [folder for folder in target.folders if folder not in facts.intact]:
        raise EdgeprovError(f"The previous generation's {damaged[0]} is damaged. {advice}")
    return target
