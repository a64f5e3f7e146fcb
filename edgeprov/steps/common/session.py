"""What every step works with: one board, a shell on it, the cache and the run's state."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from edgeprov.board.facts import Facts
from edgeprov.builds.cache import Cache
from edgeprov.builds.resolver import ArtifactResolver
from edgeprov.config.board import Board
from edgeprov.plan import partial
from edgeprov.plan.plan import Plan
from edgeprov.plan.planner import make_plan, offline_plan
from edgeprov.plan.resolver import resolver_for
from edgeprov.results.report import BoardReport
from edgeprov.steps.common.state import State
from edgeprov.transport import labgrid_place, power
from edgeprov.transport.lease import leased
from edgeprov.transport.shell import Shell
from edgeprov.util.errors import EdgeprovError


@dataclass
class BoardSession:
    board: Board
    shell: Shell
    cache: Cache
    state: State
    cycle_power: Callable[[], None] | None = None
    """Switches the board off and on. Only a run that holds the board lock may do that."""
    failed_builds: dict[str, EdgeprovError] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.state.probed:
            self.board = partial.complete(self.board, self.facts)

    @property
    def facts(self) -> Facts:
        return self.state.facts

    @property
    def report(self) -> BoardReport:
        return self.state.outcome.board

    @property
    def prefix(self) -> str:
        return self.board.settings.prefix

    def make_plan(self) -> Plan:
        """Make a new plan from the latest facts."""
        return make_plan(self.board, self.facts) if self.state.probed else offline_plan(self.board)

    def resolver(self) -> ArtifactResolver:
        return resolver_for(self.board, self.cache, self.failed_builds)

    @contextlib.contextmanager
    def exclusive(self, purpose: str, dry_run: bool = False) -> Iterator[None]:
        """Hold the board's labgrid place and its lock for the block. A dry run takes neither."""
        if dry_run:
            yield
            return
        unlocked, settings = self.shell, self.board.settings
        with contextlib.ExitStack() as held:
            if settings.labgrid_place:
                place = labgrid_place.acquired(settings.labgrid_place, settings.busy_timeout)
                self.cycle_power = held.enter_context(place).cycle_power
            if settings.power_cycle:
                folder = self.board.inventory_dir
                self.cycle_power = functools.partial(power.cycle_with, settings.power_cycle, folder)
            self.shell = held.enter_context(leased(unlocked, purpose, settings.busy_timeout))
            try:
                yield
            finally:
                self.shell, self.cycle_power = unlocked, None
