"""What a run says of each board and build. `--json` prints these, so their fields are public."""

from typing import Literal, Self

from pydantic import BaseModel

from edgeprov.board.facts import Clock
from edgeprov.build.cache import Cache
from edgeprov.config.lab import Board, label
from edgeprov.engines.base import Evidence
from edgeprov.plan import Plan
from edgeprov.proof.verdict import Smoke


class BuildReport(BaseModel):
    key: str
    title: str
    cached: bool
    """It was in the cache before this run."""
    commands: list[str]


class BoardReport(BaseModel):
    name: str
    profile: str
    virtual: bool
    status: Literal["ok", "failed", "unreachable"] = "ok"
    error: str | None = None
    changed: bool = False
    """In a run that changes nothing: whether a real one would."""
    changes: list[str] = []
    """What the run set out to change."""
    generation: str | None = None
    """The live one."""
    smoke: list[Smoke] = []
    governors: list[Clock] = []
    """Those that edgeprov looks after, as last read from the board."""
    evidence: dict[str, Evidence] = {}
    toolchain: str | None = None
    """The compiler that builds for it, and why that one."""
    notes: list[str] = []

    @classmethod
    def of(cls, board: Board) -> Self:
        return cls(name=board.name, profile=board.profile.name, virtual=board.settings.virtual)

    @property
    def label(self) -> str:
        return label(self.name, self.virtual)


class Outcome(BaseModel):
    """One board's share of a report."""

    board: BoardReport
    builds: list[BuildReport] = []

    @classmethod
    def planned(cls, plan: Plan, cache: Cache) -> Self:
        board = BoardReport.of(plan.board)
        board.evidence = {name: kit.evidence for name, kit in plan.kits.items()}
        board.toolchain = plan.toolchain_choice
        builds = [
            BuildReport(
                key=build.key,
                title=build.title,
                cached=cache.has(build),
                commands=[str(command) for command in build.commands],
            )
            for build in plan.builds(plan.kits)
        ]
        return cls(board=board, builds=builds)


class Report(BaseModel):
    version: Literal[1] = 1
    check: bool = False
    """Nothing was changed: the report says what would be."""
    boards: list[BoardReport] = []
    builds: list[BuildReport] = []

    @classmethod
    def merged(cls, outcomes: list[Outcome], check: bool) -> Self:
        builds: dict[str, BuildReport] = {}
        for build in (build for outcome in outcomes for build in outcome.builds):
            builds.setdefault(build.key, build).cached &= build.cached
        boards = [outcome.board for outcome in outcomes]
        return cls(check=check, boards=boards, builds=list(builds.values()))


def describe(smoke: Smoke) -> str:
    if smoke.cause:
        return f"{smoke.engine} {smoke.verdict}: {smoke.cause}"
    return (
        f"{smoke.engine} {smoke.verdict} on {smoke.device} at {smoke.date}: class {smoke.top1}, "
        f"{smoke.kernels} kernels, first run {smoke.first_run_ms:.0f} ms, "
        f"then {smoke.latency_ms:.1f} ms"
    )
