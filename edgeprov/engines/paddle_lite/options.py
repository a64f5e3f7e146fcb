"""The `edgeprov_paddle_lite_*` variables."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from edgeprov.engines.base import PLAIN_VALUE, Patchable, ShellWords, Target
from edgeprov.platforms.arch import SYSTEM_NAMES, Arch, System
from edgeprov.sources.alternatives import TreeSources
from edgeprov.sources.trees import GitSource
from edgeprov.util.fields import AnyCase, BoardPath, Text, matching

VERSION = "v2.13-rc"
"""The version of both the library and opt. No newer opt is published for a maintained Python."""

_ARCHES: dict[System, tuple[Arch, ...]] = {
    "linux": ("arm64", "armhf"),
    "android": ("arm64", "armhf"),
    "macos": ("arm64", "x86_64"),
    "windows": ("x86_64",),
}
_BuildFlag = Annotated[
    Text, matching(rf"--\w+={PLAIN_VALUE}|\w+", "an argument such as --with_cv=ON")
]


class PaddleLiteOptions(Patchable):
    sources: TreeSources | None = None
    """Where to get the source of v2.13-rc. The default is upstream's git. Full builds and macOS
    builds need the submodules."""
    publish: Annotated[Literal["tiny", "full"], AnyCase] = "tiny"
    """`full` adds the library that reads unconverted models. x86_64 builds are always full."""
    with_extra: bool = True
    """Build all operators. Without it the library is smaller, and a model that needs one of the
    others, such as `matmul_v2` or `clip`, is refused before any build."""
    with_log: bool = True
    """Build with logging. Without it, a fatal error prints nothing."""
    with_profile: bool = False
    """Print each operator's time. This needs a `full` build with logging."""
    with_precision_profile: bool = False
    """Print the mean and deviation of each operator's output. This needs a `full` build with
    logging."""
    build_flags: Annotated[list[_BuildFlag], ShellWords] = Field(default=[])
    """More arguments for upstream's build script, such as `--with_cv=ON`."""
    visual_studio: Literal[2015, 2017, 2019] = 2019
    """For Windows: the release of Visual Studio."""
    vcvarsall: Annotated[Text, matching(r"[A-Za-z]:\\.*", "a path such as C:\\...")] | None = None
    """For Windows: the path of vcvarsall.bat. A Community edition in its default folder does not
    need this."""
    precision: Annotated[Literal["auto", "fp16", "fp32"], AnyCase] = "auto"
    """The precision of the smoke test on the GPU. `auto` means fp16 if the device supports it."""
    tuning: Annotated[Literal["none", "rapid", "normal", "exhaustive"], AnyCase] = "none"
    """How long the smoke test searches for the best work-group sizes. Paddle Lite never tunes on a
    Mali-T860."""
    kernel_cache: BoardPath | None = None
    """A folder on the board for compiled kernels and tuning results. It must exist, and the login
    user must be able to write to it."""
    threads: Annotated[int, Field(ge=1)] = 1
    """The number of CPU threads in the smoke test."""
    power_mode: Annotated[Literal["big", "little", "all", "unbound"], AnyCase] = "big"
    """The CPU cores that the smoke test's threads are bound to."""
    warmup: Annotated[int, Field(ge=1, le=10_000)] = 1
    """How many inferences run before the timed ones."""
    repeats: Annotated[int, Field(ge=1, le=10_000)] | None = None
    """How many inferences are timed. The default is edgeprov_smoke_runs."""

    def is_full(self, arch: Arch) -> bool:
        return self.publish == "full" or arch == "x86_64"

    def conflicts(self, target: Target) -> Iterator[tuple[str, str]]:
        arch = target.arch
        system = target.system
        if arch not in _ARCHES[system]:
            arches = " and ".join(_ARCHES[system])
            cause = f"On {SYSTEM_NAMES[system]}, the engine is built for {arches}, not {arch}."
            yield "", f"{cause} Set edgeprov_arch."
        for option in ("with_profile", "with_precision_profile"):
            if getattr(self, option) and not (self.is_full(arch) and self.with_log):
                yield option, "This needs edgeprov_paddle_lite_publish: full, and logging."
        for source in self.sources or []:
            if isinstance(source, GitSource) and source.tag not in (None, VERSION):
                cause = f"The source is {source.tag}, and paddle_lite_opt is {VERSION}."
                yield "sources", f"{cause} Use the source of {VERSION}."
