"""What edgeprov needs to know of an engine."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from edgeprov.arch import Arch, System
from edgeprov.build.recipe import Build, Command
from edgeprov.build.toolchain import Toolchain
from edgeprov.config.fields import Strict
from edgeprov.models.declaration import Format, ModelName
from edgeprov.models.model import Model
from edgeprov.proof.answers import Answer

Evidence = Literal["run", "built", "documented"]


@dataclass(frozen=True)
class Target:
    """What an engine's options are checked against."""

    arch: Arch
    system: System
    model: Model
    env: Mapping[str, str]


@dataclass(frozen=True)
class Kit:
    """An engine as a board gets it. Paths are relative to a generation."""

    model: Build
    """The model in the engine's own form, with the check's findings."""
    software: tuple[Build, ...]
    search_paths: Mapping[str, list[str]]
    """Folders for variables such as LD_LIBRARY_PATH."""
    smoke: Command
    evidence: Evidence
    """How far this project has tested the recipe, as in docs/support.md."""
    on_cpu: Command | None = None
    """The run that gives the reference. Without one, that is ONNX Runtime's output."""
    half_precision: bool = False
    variables: Mapping[str, str] = field(default_factory=dict)
    """For every program on the board."""

    @property
    def parts(self) -> tuple[Build, ...]:
        """The model comes first, so that its check can stop a long build."""
        return self.model, *self.software


@dataclass(frozen=True)
class Trial:
    """All that came back from running a smoke command."""

    status: int | None
    """None if it had to be stopped."""
    stdout: list[str]
    stderr: list[str]
    testimony: list[str]

    @property
    def output(self) -> str:
        return "\n".join([*self.stdout, *self.stderr, ""])


@dataclass(frozen=True)
class Inference:
    """What an engine says of its own smoke run."""

    answer: Answer
    runs: int
    """How many inferences it made, warm-ups included."""
    latency_ms: float
    first_run_ms: float | None = None
    """With the compilation of kernels."""


class Engine(Strict):
    """An engine with its options. Field `x` of engine `e` is the variable `edgeprov_e_x`."""

    formats: ClassVar[tuple[Format, ...]]
    systems: ClassVar[tuple[System, ...]] = ("linux",)
    detects: ClassVar[bool] = False
    """Its smoke program runs a detector, not a classifier."""

    model: ModelName

    @abstractmethod
    def conflicts(self, target: Target) -> Iterator[tuple[str, str]]:
        """The options that cannot work there, each with why. "" is the engine as a whole."""

    @abstractmethod
    def kit(self, toolchain: Toolchain, model: Model, runs: int) -> Kit: ...

    @abstractmethod
    def off_the_gpu(self, trial: Trial) -> str | None:
        """The engine's own word, if it gave one, that the GPU did not do what was asked of it."""

    @abstractmethod
    def read_smoke(self, trial: Trial) -> Inference:
        """Raises ValueError if the output holds no result."""
