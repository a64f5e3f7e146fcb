"""The `models` command: each engine's models, converted and checked on the controller alone."""

import contextlib
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from edgeprov.ansible_api.inventory import Lab
from edgeprov.builds.cache import Cache
from edgeprov.builds.recipe import Build
from edgeprov.builds.resolver import ArtifactResolver
from edgeprov.builds.runner import BuildRunner
from edgeprov.cli import plan
from edgeprov.cli.common import display
from edgeprov.config.board import Board
from edgeprov.models.check import ModelCheck, describe_operators
from edgeprov.models.model import Model
from edgeprov.plan.planner import offline_plan
from edgeprov.platforms import prerequisites
from edgeprov.steps.controller import with_advice
from edgeprov.util import file_locks, masking
from edgeprov.util.errors import EdgeprovError


class ModelReport(ModelCheck):
    """One converted model. `--json` prints it, so its fields are public."""

    title: str
    key: str
    boards: list[str]
    archive: Path | None = None
    error: str | None = None

    def lines(self) -> list[str]:
        if self.error:
            return [f"refused: {self.error}"]
        if not self.runs_on:
            placement = "Only a board can tell where the model's operators run."
        elif self.on_cpu:
            placement = f"These operators run on the CPU: {describe_operators(self.on_cpu)}."
        else:
            placement = f"Every operator runs on the {self.runs_on}."
        images = dict.fromkeys(f"The {image}." for image in self.images)
        return [placement, *images, f"The converted model is in {self.archive}"]


class ModelsReport(BaseModel):
    version: int = 1
    models: list[ModelReport]


def main(lab: Lab, *, dry_run: bool, as_json: bool) -> int:
    if dry_run:
        return plan.main(lab, offline=True, as_json=as_json)
    report = ModelsReport(models=[])
    for model in _convert(lab.boards):
        report.models.append(model)
        if not as_json:
            display.show_lines(model.title, model.lines())
            sys.stdout.flush()  # The next conversion may take minutes.
    if as_json:
        print(json.dumps(masking.mask_fields(report.model_dump(mode="json")), indent=2))
    return int(any(model.error for model in report.models))


@dataclass(frozen=True)
class _Conversion:
    board: Board
    """The first board that needs it."""
    engine: str
    model: Model
    build: Build


def _convert(boards: list[Board]) -> Iterator[ModelReport]:
    """Convert each model, and yield its report as soon as that is complete."""
    conversions: dict[str, _Conversion] = {}
    reports: dict[str, ModelReport] = {}
    for board in boards:
        for conversion in _conversions(board):
            key = conversion.build.key
            conversions.setdefault(key, conversion)
            report = ModelReport(title=conversion.build.title, key=key, boards=[])
            reports.setdefault(key, report).boards.append(board.name)
    steps = [step for each in conversions.values() for step in each.build.with_dependencies()]
    prerequisites.install(prerequisites.missing(p for step in steps for p in step.prerequisites))
    cache = Cache.default()
    failed: dict[str, EdgeprovError] = {}
    with contextlib.ExitStack() as held:
        with display.progress("Opening the cache"):
            held.enter_context(file_locks.using_cache(cache.root, "models"))
        for key, conversion in conversions.items():
            with display.progress("Converting"):
                _fill_in(reports[key], conversion, conversion.board.resolver(cache, failed))
            yield reports[key]


def _conversions(board: Board) -> Iterator[_Conversion]:
    for engine, setups in offline_plan(board).model_setups.items():
        for name, setup in setups.items():
            yield _Conversion(board, engine, board.model(name), setup.model)


def _fill_in(report: ModelReport, conversion: _Conversion, resolver: ArtifactResolver) -> None:
    cache = resolver.cache
    try:
        for step in resolver.resolve([conversion.build]):
            BuildRunner(resolver).ensure(step)
    except EdgeprovError as error:
        report.error = with_advice(str(error), conversion.engine, conversion.model, resolver)
        return
    for name, value in ModelCheck.read(cache, conversion.build):
        setattr(report, name, value)
    report.archive = cache.archive(conversion.build)
