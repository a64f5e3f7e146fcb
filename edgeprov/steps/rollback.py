"""`rollback`: making an earlier generation live again."""

from pydantic import BaseModel

from edgeprov.board.environment import Environment
from edgeprov.board.stored_generations import StoredGeneration, StoredGenerations
from edgeprov.plan import apps
from edgeprov.steps.common import checks, going_back, probing, reporting
from edgeprov.steps.common.services import ServiceError
from edgeprov.steps.common.session import BoardSession
from edgeprov.util.errors import EdgeprovError


class RollbackParams(BaseModel):
    to: str = ""
    """The start of a generation's id. Empty means the previous generation."""


def rollback(session: BoardSession, params: RollbackParams, dry_run: bool) -> None:
    """Switch back. This needs nothing from the cache, and only the prefix from the inventory."""
    with session.exclusive("rollback", dry_run):
        facts, report = probing.probe(session), session.report
        if not facts.live:
            raise EdgeprovError(
                "The board has not been provisioned, so there is nothing to roll back."
            )
        if params.to and facts.live.startswith(params.to):
            report.notes.append(f"Generation {facts.live} is live already.")
            return
        stored = StoredGenerations.read(session.shell, session.prefix)
        if params.to:
            target = _named(session, stored, params.to)
            going_back.require_intact(session, target.folders, f"Generation {target.id}")
        else:
            target = going_back.previous(session, stored)
            going_back.require_intact(session, target.folders, "The previous generation")
        checks.require_no_conflict(session, Environment.of(session.prefix, target.manifest))
        _describe(session, target)
        if dry_run:
            return
        try:
            going_back.switch_to(session, target)
        except ServiceError as error:
            raise EdgeprovError(f"{error}\nGeneration {target.id} is live.") from error
        session.state.app_checks = target.proofs.apps
        reporting.report_apps(session, target.manifest)


def _named(session: BoardSession, stored: StoredGenerations, start: str) -> StoredGeneration:
    advice = f"`edgeprov generations` lists the board's. {session.state.what_stays_live}"
    found = [each for each in stored.once_live if each.id.startswith(start)]
    if len(found) != 1:
        count = "Several generations have" if found else "No generation has"
        raise EdgeprovError(f"--to: {count} an id that starts with {start}. {advice}")
    [target] = found
    if target.proofs.unconfirmed:
        raise EdgeprovError(
            f"--to: The services of generation {target.id} did not stay up. {advice}"
        )
    return target


def _describe(session: BoardSession, target: StoredGeneration) -> None:
    facts, report = session.facts, session.report
    report.changes = [each.summary for each in going_back.clock_changes(facts, target.manifest)]
    report.changes.append(f"switch back from generation {facts.live} to {target.id}")
    report.changes += apps.describe_restart(facts, target.manifest.services)
    report.changed = True
    report.smoke = [each for proof in target.proofs.engines.values() for each in proof.smokes]
    report.notes = ["The next `edgeprov provision` undoes this, unless you revert the inventory."]
    if any(proof.kernel != facts.kernel for proof in target.proofs.engines.values()):
        report.notes.append(f"Generation {target.id} was tested under another kernel.")
