"""A build, described without being run."""

import functools
import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from edgeprov.hashing import fingerprint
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
    """All that decides the result, besides `commands` and `needs`. A `revision` among them is
    raised whenever `make` comes to write something else."""
    make: Callable[["Workshop"], None]
    commands: tuple[Command, ...] = ()
    needs: tuple["Build", ...] = ()
    prerequisites: tuple[Prerequisite, ...] = ()

    @functools.cached_property
    def key(self) -> str:
        commands = [str(command) for command in self.commands]
        needs = [need.key for need in self.needs]
        return f"{self.name}-{fingerprint([self.inputs, commands, needs])}"

    def closure(self) -> Iterator["Build"]:
        """This build, after all that it needs."""
        for need in self.needs:
            yield from need.closure()
        yield self
