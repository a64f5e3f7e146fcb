"""Making a lock file from boards' plans."""

from dataclasses import dataclass, field
from importlib.metadata import version

from edgeprov.builds import bubblewrap
from edgeprov.builds.recipe import Build
from edgeprov.builds.runner import BuildRunner
from edgeprov.builds.sbom import Material
from edgeprov.config.board import Board
from edgeprov.config.lockfile import LockedBoard, Lockfile
from edgeprov.plan.lockfile_check import all_builds, entry_for
from edgeprov.platforms.abi import Abi
from edgeprov.util.errors import EdgeprovError


@dataclass
class LockfileBuilder:
    """Collects boards into a lock. Each tag is resolved once, and each compiler is run once."""

    runner: BuildRunner
    lock: Lockfile = field(default_factory=Lockfile)

    def add(self, board: Board, abi: Abi, probed: bool) -> list[str]:
        """Add a board. Returns a note for each compiler that could not be pinned."""
        builds = all_builds(board, abi)
        keys = sorted(build.key for build in builds)
        self.lock.boards[board.name] = LockedBoard(
            abi=abi, probed=probed, builds=keys, edgeprov=version("edgeprov")
        )
        for build in builds:
            self.lock.builds[build.key] = entry_for(build)
            for material in build.materials:
                self._pin_tag(material)
        earlier = board.lock or Lockfile()
        unpinned = {str(b.toolchain) for b in builds if not self._pin_compiler(b, earlier)}
        return [
            f"{name} can be pinned only after it has built something. Lock again then."
            for name in sorted(unpinned)
        ]

    def keep(self, earlier: Lockfile) -> None:
        """Copy an earlier lock's entries, except where newer ones have been made."""
        self.lock = Lockfile(
            boards=earlier.boards | self.lock.boards,
            builds=earlier.builds | self.lock.builds,
            tags=earlier.tags | self.lock.tags,
            compilers=earlier.compilers | self.lock.compilers,
        )

    def _pin_tag(self, material: Material) -> None:
        """Pin the first source that can be resolved. --locked then accepts no later tag."""
        failures = []
        for source in material.sources:
            if not source.may_move or source.pin in self.lock.tags:
                return
            try:
                self.lock.tags[source.pin] = source.resolve()
                return
            except (EdgeprovError, OSError) as error:
                failures.append(f"{source}: {error}")
        if failures:
            raise EdgeprovError(
                f"{material.name} cannot be pinned: {'; '.join(failures)}\n"
                "Run this on a machine that can reach that server, or give the source a commit."
            )

    def _pin_compiler(self, build: Build, earlier: Lockfile) -> bool:
        """Pin a build's compiler. One that cannot run here is known from what it has built."""
        if not (toolchain := build.toolchain):
            return True
        name, compilers = toolchain.name_in_lock, self.lock.compilers
        if not toolchain.host and not (toolchain.root and bubblewrap.failure()):
            compilers[name] = compilers.get(name) or self.runner.compiler(toolchain)
        elif artifact := self.runner.resolver.cache.verified(build):
            compilers.setdefault(name, artifact.metadata.provenance.compilers[name])
        elif name in earlier.compilers:
            compilers.setdefault(name, earlier.compilers[name])
        elif not toolchain.host and name not in compilers:
            bubblewrap.require(str(toolchain))
        return name in compilers
