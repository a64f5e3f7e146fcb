"""`bench`: measuring a board's engines, each against its own run on the CPU."""

import math
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from edgeprov.board import governors
from edgeprov.config.board import Board
from edgeprov.models.model import Model, trial_model
from edgeprov.plan.changes import stale_tunings
from edgeprov.plan.planner import offline_plan
from edgeprov.results.measurements import warnings_for
from edgeprov.results.noise import ROUNDS
from edgeprov.steps.access import checks
from edgeprov.steps.controller import build_on_controller
from edgeprov.steps.measuring.measurement import measure, profile
from edgeprov.steps.measuring.timing import FailedRoundError, Timer
from edgeprov.steps.measuring.variants import Variant, Workbench, workbench
from edgeprov.steps.session import BoardSession
from edgeprov.util.errors import EdgeprovError, UnreachableError

MODEL_FOLDER = "model"
"""The job's folder that holds the user's model file and its external data."""
_PROFILED_INFERENCES = 2


class BenchParams(BaseModel):
    engines: list[str]
    models: list[str]
    """An empty list means the board's own engines, or each engine's own models."""
    runs: int
    warmup: int
    cooldown_seconds: int
    cores: str | list[int]
    """Empty, `all`, a cluster's name, or the numbers of cores."""
    profile: bool = False
    file: str = ""
    """The name of a model file in MODEL_FOLDER, which is measured in place of declared models."""

    def selected_engines(self, board: Board) -> list[str]:
        return [name for name in board.engines if name in self.engines or not self.engines]

    def variants(self, board: Board) -> Iterator[tuple[str, Board]]:
        """Yield each engine with each model that it can take, as a board with that option."""
        for name in self.selected_engines(board):
            for model in self.models or board.engines[name].model:
                variant = board.with_model(name, model)
                if not variant.incompatibilities(name):
                    yield name, variant


def bench(session: BoardSession, params: BenchParams, job_folder: Path, dry_run: bool) -> None:
    report = session.report
    if params.file:
        model = trial_model(job_folder / MODEL_FOLDER / params.file)
        variants = list(_trial_variants(session, params, model, convert=not dry_run))
    else:
        variants = list(params.variants(session.board))
    if dry_run:
        report.changes = [f"measure {_title(name, board)}" for name, board in variants]
        return
    with workbench(session, "bench") as bench:
        measured = {name for name, _ in variants}
        plan = bench.plan(session.board).without(*session.board.engines.keys() - measured)
        checks.require_as_declared(session, plan)
        report.notes += report.drift + stale_tunings(plan)
        report.notes += governors.capped(plan.board, plan.facts)
        timer = Timer(
            bench.session, params.warmup, params.cooldown_seconds, times_failures=bool(params.file)
        )
        for name, board in variants:
            _bench_variant(bench, timer, params, name, board)
    report.notes += warnings_for([each for each in report.measurements if not each.failure])
    session.state.raise_if_any_failed()
    if params.file and not report.measurements:
        raise EdgeprovError(f"None of the board's engines can take {params.file}.")


def _title(engine: str, board: Board) -> str:
    return f"{engine} {board.engines[engine].model[0]}"


def _trial_variants(
    session: BoardSession, params: BenchParams, model: Model, convert: bool
) -> Iterator[tuple[str, Board]]:
    """Yield each engine for which the file converts, and report the others' reasons.

    This runs before the board is locked, because a conversion can take minutes.
    """
    board = session.board.with_settings(
        models=session.board.settings.models | {model.name: model.declared}
    )
    for name in params.selected_engines(board):
        variant = board.with_model(name, model.name).with_options(
            name, **board.engines[name].trial_options
        )
        if causes := variant.incompatibilities(name):
            session.report.refusals[name] = " ".join(causes)
            continue
        try:
            if convert:
                build_on_controller(session, offline_plan(variant).model_builds(name))
        except EdgeprovError as error:
            session.report.refusals[name] = str(error.__cause__ or error)
        else:
            yield name, variant


def _bench_variant(
    bench: Workbench, timer: Timer, params: BenchParams, name: str, board: Board
) -> None:
    session = bench.session
    title = _title(name, board)
    if params.cores:
        board = board.with_options(name, cores=[])
    try:
        variant = bench.stage(board, name, params.warmup + math.ceil(params.runs / ROUNDS))
        cores = _cores(variant, timer, params.cores)
        first, *baseline = measure(variant, timer, cores)
        session.report.measurements += [first, *baseline]
        if first.failure:
            session.state.fail_engine(title, f"{title}: {first.failure}")
        if params.profile:
            first.profile = profile(bench.stage(board, name, _PROFILED_INFERENCES), cores)
    except UnreachableError:
        raise
    except EdgeprovError as error:
        # An answer that cannot be read, such as NaN, is a failure and not a refusal.
        if params.file and isinstance(error, FailedRoundError) and not error.ran_to_its_end:
            session.report.refusals[name] = error.cause
        else:
            session.state.fail_engine(title, f"{title}: {error}")


def _cores(variant: Variant, timer: Timer, asked: str | list[int]) -> list[int]:
    clusters = timer.sensors.core_sets
    if isinstance(asked, list):
        return asked
    if not asked:
        return variant.engine.cores or clusters.get("big", [])
    if asked != "all" and not clusters:
        raise EdgeprovError(
            f"--cores {asked}: The board's cores are all alike. Give their numbers."
        )
    return clusters.get(asked, [])
