"""Staging variants of an engine beside the live generation, for `bench` and `tune`."""

import contextlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace

from edgeprov.config.board import Board
from edgeprov.steps.common import checks, commands, probing, stage
from edgeprov.steps.common.local_builds import build_on_controller
from edgeprov.steps.common.session import BoardSession
from edgeprov.steps.common.smoke_run import SmokeTest
from edgeprov.util.errors import EdgeprovError
from edgeprov.util.file_locks import locked

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Variant(SmokeTest):
    """An engine with one model and one set of options. Its session's board has those options."""

    tuned: bool


@contextlib.contextmanager
def measuring(session: BoardSession, purpose: str) -> Iterator[None]:
    """Lock and probe the board. At the end, delete all variants that the block has staged."""
    session.board = session.board.with_live_apps()
    with _controller_lock(session), session.exclusive(purpose):
        before = probing.probe(session).folders
        checks.require_live(session)
        try:
            yield
        finally:
            if added := sorted(session.facts.folders - before):  # Generations come before builds.
                try:
                    commands.run_as_root(session, "prune", session.prefix, "", *added)
                except EdgeprovError as error:
                    note = f"Staged files are left on the board. Run `edgeprov gc`. {error}"
                    session.report.notes.append(note)


def require_root(session: BoardSession) -> None:
    """Check that sudo works, so that a missing password does not end a long search later."""
    commands.run_as_root(session, "prune", session.prefix, "")


def stage_variant(session: BoardSession, board: Board, name: str, inferences: int) -> Variant:
    """Stage one engine with that board's options and model. What is live is not sent again."""
    session = replace(session, board=board.with_live_apps().with_settings(smoke_runs=inferences))
    plan = session.make_plan()
    probing.verify(session, plan.folders())
    missing = plan.missing_parts([name])
    build_on_controller(session, [*plan.needed_for_verdict(name), *missing])
    stage.require_space(session, missing)
    for part in missing:
        stage.send_build(session, part)
    generation = plan.generation(board.engines.keys() - {name})
    stage.send_generation(session, generation)
    tuned = plan.tunings[name]
    return Variant(
        session=session,
        name=name,
        engine=tuned.engine,
        model=board.models(name)[0],
        setup=tuned.setup,
        generation_folder=generation.folder,
        tuned=tuned.tuning is not None,
    )


def _controller_lock(session: BoardSession) -> contextlib.AbstractContextManager[object]:
    """Measure one virtual board at a time, because they all share the controller's cores."""
    if not session.board.settings.virtual:
        return contextlib.nullcontext()
    path, purpose = session.cache.root / "locks/measuring", f"measuring {session.board.name}"
    return locked(path, purpose, lambda owner: logger.info("waiting for %s", owner))
