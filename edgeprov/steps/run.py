"""What every step has: the board, a connection, and what earlier steps left."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from pydantic import BaseModel

from edgeprov.board import hooks
from edgeprov.board.facts import Facts, parse
from edgeprov.board.records import Proof, Proofs
from edgeprov.board.shell import Reply, Shell
from edgeprov.build.cache import Cache
from edgeprov.config.board import Board
from edgeprov.errors import EdgeprovError
from edgeprov.plan import Plan
from edgeprov.report import BoardReport, Outcome


class State(BaseModel):
    """What one step leaves for the next. Each runs in a process of its own."""

    facts: Facts
    probed: bool
    """If not, the facts are those that the inventory declares."""
    outcome: Outcome
    engines: list[str]
    build_host: str
    """The host that the steps which build are connected to."""
    proofs: dict[str, Proof] = {}
    failures: dict[str, str] = {}
    """Each engine that cannot go live, with why."""

    @classmethod
    def of(cls, board: Board, found: Facts, probed: bool) -> Self:
        outcome = Outcome(board=BoardReport.of(board))
        engines = [*board.engines]
        return cls(
            facts=found, probed=probed, outcome=outcome, engines=engines, build_host=board.name
        )


def probe(board: Board, shell: Shell) -> Facts:
    settings = board.settings
    return parse(shell.run("probe", settings.prefix, settings.opencl_library or "", *hooks.PROBED))


@dataclass
class Run:
    """A step that returns a bool says whether it changed anything."""

    board: Board
    shell: Shell
    cache: Cache
    say: Callable[[str], None]
    state: State

    @property
    def plan(self) -> Plan:
        if not self.state.probed:
            return Plan.assumed(self.board)
        return Plan.probed(self.board, self.state.facts)

    @property
    def sound_engines(self) -> list[str]:
        return [name for name in self.board.engines if name not in self.state.failures]

    def adopt(self, plan: Plan) -> None:
        host = plan.toolchain.host
        self.state.outcome = Outcome.planned(plan, self.cache)
        self.state.build_host = host.name if host else self.board.name

    def as_root(self, script: str, *arguments: str, data: bytes = b"") -> Reply:
        reply = self.shell.run(script, *arguments, root=not self.state.facts.privileged, data=data)
        self.state.outcome.board.changed = True
        return reply

    def make_live(self, generation: str, proofs: Proofs) -> None:
        prefix = self.board.settings.prefix
        self.as_root("switch", prefix, generation, proofs.model_dump_json(indent=2))

    def hold_back(self, engine: str, cause: str) -> None:
        """The others go on, perhaps for an hour, so this is said at once."""
        self.state.failures[engine] = cause
        self.say(f"{engine} is held back: {cause}")

    def stop_if_any_failed(self, *afterword: str) -> None:
        if self.state.failures:
            raise EdgeprovError("\n".join([*self.state.failures.values(), *afterword]))

    def stop_if_all_failed(self) -> None:
        if not self.sound_engines:
            self.stop_if_any_failed()

    def report_what_is_there(self) -> None:
        report = self.state.outcome.board
        report.generation = self.state.facts.live
        report.governors = [governor.clock for governor in self.plan.governors]
        report.smoke = [proof.smoke for proof in self.state.proofs.values()]
