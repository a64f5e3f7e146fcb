"""A build, described without being run."""

import functools
import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from edgeprov.build.toolchain import Toolchain
from edgeprov.hashing import file_sha256, fingerprint
from edgeprov.prerequisites import Prerequisite

if TYPE_CHECKING:
    from edgeprov.build.workshop import Workshop


@dataclass(frozen=True)
class Command:
    """A command with relative paths only, so that it reads the same on every controller."""

    argv: tuple[str, ...]
    env: Mapping[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        assignments = [f"{name}={shlex.quote(value)}" for name, value in self.env.items()]
        return " ".join([*assignments, shlex.join(self.argv)])


@dataclass(frozen=True)
class Build:
    name: str
    """The result's folder: in a generation, and in the workshop of a build that needs it."""
    title: str
    inputs: Mapping[str, object]
    """All that decides the result, besides the commands, needs and toolchain. A `revision` among
    them is raised whenever `make` comes to write something else."""
    make: Callable[["Workshop"], None]
    commands: tuple[Command, ...] = ()
    needs: tuple["Build", ...] = ()
    toolchain: Toolchain | None = None
    tools: tuple[Prerequisite, ...] = ()
    """What it needs on the controller, besides the toolchain."""

    @property
    def prerequisites(self) -> tuple[Prerequisite, ...]:
        return self.tools + (self.toolchain.prerequisites if self.toolchain else ())

    @classmethod
    def compiled(
        cls,
        name: str,
        title: str,
        source: Path,
        commands: tuple[Command, ...],
        toolchain: Toolchain,
        needs: tuple["Build", ...] = (),
    ) -> "Build":
        """A build of one of this package's own source files."""

        def make(shop: "Workshop") -> None:
            (shop.folder / source.name).write_bytes(source.read_bytes())
            for command in commands:
                shop.run(command)

        inputs = {"source": file_sha256(source)}
        return cls(
            name, f"{title} for {toolchain.target}", inputs, make, commands, needs, toolchain
        )

    @functools.cached_property
    def key(self) -> str:
        commands = [str(command) for command in self.commands]
        needs = [need.key for need in self.needs]
        compiler = {"toolchain": self.toolchain.identity} if self.toolchain else {}
        return f"{self.name}-{fingerprint([{**self.inputs, **compiler}, commands, needs])}"

    def closure(self) -> Iterator["Build"]:
        """This build, after all that it needs."""
        for need in self.needs:
            yield from need.closure()
        yield self
