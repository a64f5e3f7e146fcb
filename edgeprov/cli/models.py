"""The `models` task: each engine's model, converted and checked on the controller alone."""

from pathlib import Path

from pydantic import BaseModel

from edgeprov import prerequisites
from edgeprov.build import locks
from edgeprov.build.cache import Cache
from edgeprov.build.maker import Maker
from edgeprov.build.recipe import Build
from edgeprov.cli.display import Progress, say
from edgeprov.config.board import Board
from edgeprov.errors import EdgeprovError
from edgeprov.models.check import Findings, describe_operators
from edgeprov.plan import Plan


class ModelReport(Findings):
    """`--json` prints it, so its fields are public."""

    title: str
    key: str
    boards: list[str]
    archive: Path | None = None
    error: str | None = None

    def lines(self) -> list[str]:
        if self.error:
            return [f"refused: {self.error}"]
        on_cpu = describe_operators(self.on_cpu)
        placement = (
            f"on the CPU: {on_cpu}" if on_cpu else f"every operator runs on the {self.runs_on}"
        )
        if not self.runs_on:
            placement = "where its operators run is not known before a board has it"
        return [placement, *dict.fromkeys(map(str, self.images)), f"converted: {self.archive}"]


class ModelsReport(BaseModel):
    version: int = 1
    models: list[ModelReport]


def convert(boards: list[Board]) -> ModelsReport:
    builds: dict[str, Build] = {}
    first_user: dict[str, Board] = {}
    cache = Cache.default()
    reports: dict[str, ModelReport] = {}
    for board in boards:
        for model in (kit.model for kit in Plan.assumed(board).kits.values()):
            builds[model.key] = model
            first_user.setdefault(model.key, board)
            report = ModelReport(title=model.title, key=model.key, boards=[])
            reports.setdefault(model.key, report).boards.append(board.name)
    steps = [step for build in builds.values() for step in build.closure()]
    prerequisites.install(prerequisites.missing(p for s in steps for p in s.prerequisites), say)
    with Progress() as progress, locks.using(cache.root, "models", progress.say):
        progress.stage("Converting")
        for key, build in builds.items():
            _fill_in(reports[key], build, Maker(first_user[key].supply(cache, progress.say)))
    return ModelsReport(models=list(reports.values()))


def _fill_in(report: ModelReport, model: Build, maker: Maker) -> None:
    try:
        for step in maker.supply.to_make([model]):
            maker.ensure(step)
    except EdgeprovError as error:
        report.error = str(error)
        return
    for name, finding in Findings.read(maker.supply.cache, model):
        setattr(report, name, finding)
    report.archive = maker.supply.cache.archive(model)
