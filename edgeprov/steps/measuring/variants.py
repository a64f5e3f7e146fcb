"""Staging variants of an engine beside the live generation, for `bench` and `tune`."""

import contextlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass

from edgeprov.board.facts import Facts
from edgeprov.config.board import Board
from edgeprov.plan.plan import Plan
from edgeprov.steps.access import checks, commands, probing
from edgeprov.steps.controller import build_on_controller
from edgeprov.steps.deploying import stage
from edgeprov.steps.proving.smoke_run import SmokeTest
from edgeprov.steps.session import BoardSession
from edgeprov.util.errors import EdgeprovError
from edgeprov.util.file_locks import locked

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Variant(SmokeTest):
    """An engine with one model and one set of options."""

    tuned: bool


@dataclass
class Workbench:
    """A locked board, and the variants that have been staged on it."""

    session: BoardSession
    facts: Facts
    """The board's facts, with all that has been staged so far."""

    def plan(self, board: Board) -> Plan:
        plan = probing.plan_for(self.session, board.with_live_apps(), self.facts)
        self.facts = plan.facts
        return plan

    def stage(self, board: Board, name: str, inferences: int) -> Variant:
        """Stage one engine with that board's options and model. What is live is not sent again."""
        session = self.session
        plan = self.plan(board.with_settings(smoke_runs=inferences))
        plan = plan.without(*board.engines.keys() - {name})
        self.facts = probing.verified(session, self.facts, [plan.generation.folder])
        missing = plan.missing_parts([name])
        build_on_controller(session, [*plan.needed_for_verdict(name), *missing])
        stage.require_space(session, self.facts, missing)
        for part in missing:
            self.facts = stage.send_build(session, self.facts, part)
        self.facts = stage.send_generation(session, self.facts, plan.generation)
        tuned = plan.tunings[name]
        return Variant(
            session=session,
            name=name,
            engine=tuned.engine,
            model=board.models(name)[0],
            setup=tuned.setup,
            generation_folder=plan.generation.folder,
            tuned=tuned.tuning is not None,
        )


@contextlib.contextmanager
def workbench(session: BoardSession, purpose: str) -> Iterator[Workbench]:
    """Lock and probe the board. At the end, delete all variants that the block has staged."""
    with _controller_lock(session), session.exclusive(purpose) as session:
        before = probing.probe(session)
        checks.require_live(before)
        bench = Workbench(session, before)
        try:
            yield bench
        finally:
            added = sorted(bench.facts.folders - before.folders)  # Generations come before builds.
            try:
                if added:
                    commands.run_as_root(session, "prune", *added)
            except EdgeprovError as error:
                note = f"Staged files are left on the board. Run `edgeprov gc`. {error}"
                session.report.notes.append(note)


def _controller_lock(session: BoardSession) -> contextlib.AbstractContextManager[object]:
    """Measure one virtual board at a time, because they all share the controller's cores."""
    if not session.board.settings.virtual:
        return contextlib.nullcontext()
    path = session.cache.root / "locks/measuring"
    purpose = f"measuring {session.board.name}"
    return locked(path, purpose, lambda owner: logger.info("waiting for %s", owner))
