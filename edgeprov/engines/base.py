"""What edgeprov needs to know of an engine."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from edgeprov.arch import Arch
from edgeprov.build.recipe import Build
from edgeprov.build.toolchain import Toolchain
from edgeprov.config.fields import Strict
from edgeprov.models.smoke import SmokeModel

Evidence = Literal["run", "built", "documented"]


@dataclass(frozen=True)
class Kit:
    """An engine as a board gets it. Paths are relative to a generation."""

    parts: tuple[Build, ...]
    search_paths: Mapping[str, list[str]]
    """Folders for variables such as LD_LIBRARY_PATH."""
    smoke_command: tuple[str, ...]
    evidence: Evidence
    """How far this project has tested the recipe, as in docs/support.md."""


@dataclass(frozen=True)
class Inference:
    """What an engine says of its own smoke run."""

    scores: list[float]
    first_run_ms: float
    """From loading the model to its first result, with the compilation of kernels."""
    steady_ms: list[float]
    layers_on_cpu: list[str]


class Engine(Strict):
    """An engine with its options. Field `x` of engine `e` is the variable `edgeprov_e_x`."""

    @abstractmethod
    def conflicts(self, arch: Arch) -> Iterator[tuple[str, str]]:
        """The options that cannot work on a Linux board of this architecture, each with why."""

    @abstractmethod
    def kit(self, toolchain: Toolchain, model: SmokeModel, runs: int) -> Kit: ...

    @abstractmethod
    def read_smoke(self, output: list[str]) -> Inference:
        """Read the smoke command's standard output. Raises ValueError if it holds no result."""
