"""The `edgeprov_acl_*` variables."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from edgeprov.engines.acl.releases import OLDEST_VERSION, TESTED_VERSION, AclRelease
from edgeprov.engines.base import Patchable, ShellWords, Target
from edgeprov.models.tensors import Layout
from edgeprov.sources.alternatives import FileSources, TreeSources
from edgeprov.util.fields import AnyCase, Text, matching

_BUILD_OPTIONS = ("sources", "neon", "debug", "asserts", "werror", "arch", "patches", "build_flags")
_OWN_VARIABLES = {"Werror": "werror"} | {
    name: name for name in ("debug", "asserts", "neon", "arch")
}
_FIXED_VARIABLES = ("opencl", "embed_kernels", "os", "build", "build_dir", "toolchain_prefix")


def _version(text: str) -> str:
    version = text.removeprefix("v")
    if not re.fullmatch(r"[0-9]{2}\.[0-9]{1,2}(\.[0-9]+)?", version):
        raise ValueError(f"{text!r} is not a release such as {TESTED_VERSION!r} or 'v19.02'.")
    if version < OLDEST_VERSION:
        raise ValueError(f"{text!r} is too old. The oldest supported release is {OLDEST_VERSION}.")
    return version


def _build_flag(flag: str) -> str:
    name = flag.partition("=")[0]
    if name in _OWN_VARIABLES:
        raise ValueError(f"Set {name} with edgeprov_acl_{_OWN_VARIABLES[name]}.")
    if name in _FIXED_VARIABLES:
        raise ValueError(f"edgeprov depends on its own value of {name}. Remove this flag.")
    return flag


_BuildFlag = Annotated[
    Text, matching(r"\w+=.+", "a scons variable such as logging=1"), AfterValidator(_build_flag)
]


class AclOptions(Patchable):
    version: Annotated[Text, AnyCase, AfterValidator(_version)] = TESTED_VERSION
    """The release of Compute Library, from "19.02" on, in quotes. A source of another release is
    refused."""
    sources: TreeSources | None = None
    """Where to get the source. The list is tried in order. The default is Debian's tarball, and
    then upstream's git."""
    prebuilt: FileSources | None = None
    """An archive of libraries and headers to use in place of a build, as `url` or `file`
    sources."""
    neon: bool = False
    """Also build the CPU back end. This works only for Arm boards."""
    debug: bool = False
    """Build unoptimised, with debug information and assertions."""
    asserts: bool = False
    """Build with assertions."""
    werror: bool = False
    """Make compiler warnings errors (scons's `Werror`). New compilers warn about old releases."""
    arch: Annotated[Text, AnyCase] | None = None
    """scons's `arch`, such as arm64-v8.2-a. The default is the board's baseline: arm64-v8a,
    armv7a or x86_64."""
    build_flags: Annotated[list[_BuildFlag], ShellWords] = Field(default=[])
    """More scons variables, such as `logging=1`. `extra_cxx_flags` is added to edgeprov's own."""
    fp16: bool = False
    """Run the smoke test in half precision. The device must support that."""
    layout: Layout = "nhwc"
    """The layout of the smoke test's tensors."""
    fast_math: bool = False
    """Allow faster convolutions that are less exact, such as Winograd's."""
    tuner: Annotated[Literal["none", "rapid", "normal", "exhaustive"], AnyCase] = "none"
    """How long the smoke test searches for the best work-group sizes. Releases before 20.02 have
    no `rapid` or `normal`."""

    @property
    def release(self) -> AclRelease:
        return AclRelease(self.version)

    def conflicts(self, target: Target) -> Iterator[tuple[str, str]]:
        arch = target.arch
        arches = self.release.scons_arches(arch)
        if self.arch and self.arch not in arches:
            choices = ", ".join(arches)
            yield "arch", f"For an {arch} board, release {self.version} takes one of: {choices}."
        if self.neon and arch == "x86_64":
            yield "neon", "Neon cannot be compiled for an x86_64 board. Set this to false."
        if self.tuner not in self.release.tuner_levels:
            yield "tuner", f"Release {self.version} has only none and exhaustive. Choose one."
        for option in _BUILD_OPTIONS:
            if self.prebuilt and getattr(self, option):
                yield option, "This has no effect with edgeprov_acl_prebuilt. Remove one of them."
