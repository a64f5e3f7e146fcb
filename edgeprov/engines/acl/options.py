"""The `edgeprov_acl_*` variables."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import AfterValidator

from edgeprov.arch import Arch
from edgeprov.config.fields import AnyCase, Strict, Text
from edgeprov.engines.acl.releases import OLDEST_VERSION, TESTED_VERSION, Release
from edgeprov.models.tensors import Layout
from edgeprov.sources.choice import FileSources, TreeSources

_BUILD_OPTIONS = ("sources", "neon", "debug", "asserts", "werror", "arch")


def _version(text: str) -> str:
    version = text.removeprefix("v")
    if not re.fullmatch(r"[0-9]{2}\.[0-9]{1,2}(\.[0-9]+)?", version):
        raise ValueError(f"{text!r} is not a release such as {TESTED_VERSION!r} or 'v19.02'")
    if version < OLDEST_VERSION:
        raise ValueError(f"{text!r} is too old; the oldest supported release is {OLDEST_VERSION}")
    return version


class AclOptions(Strict):
    version: Annotated[Text, AnyCase, AfterValidator(_version)] = TESTED_VERSION
    """The release of Compute Library, from "19.02" on, in quotes. A source of another release is
    refused."""
    sources: TreeSources | None = None
    """Where to get the source, tried in order. By default Debian's tarball or upstream's git."""
    prebuilt: FileSources | None = None
    """`url` or `file` sources of an archive of libraries and headers, to use in place of a
    build."""
    neon: bool = False
    """Also build the CPU back end. Arm only."""
    debug: bool = False
    """Build unoptimised, with debug information and assertions."""
    asserts: bool = False
    """Build with assertions."""
    werror: bool = False
    """Make compiler warnings errors (scons's `Werror`). New compilers warn about old releases."""
    arch: Annotated[Text, AnyCase] | None = None
    """scons's `arch`, such as arm64-v8.2-a. By default the baseline for the board: arm64-v8a,
    armv7a or x86_64."""
    fp16: bool = False
    """Compute the smoke run in half precision. The device must have it."""
    layout: Layout = "nhwc"
    """How the smoke run keeps its tensors."""
    fast_math: bool = False
    """Allow faster convolutions that are less exact, such as Winograd's."""
    tuner: Annotated[Literal["none", "rapid", "normal", "exhaustive"], AnyCase] = "none"
    """How hard the smoke run looks for the best work-group sizes. Before 20.02 there is no `rapid`
    or `normal`."""

    @property
    def release(self) -> Release:
        return Release(self.version)

    def impossible(self, arch: Arch) -> Iterator[tuple[str, str]]:
        arches = self.release.scons_arches(arch)
        if self.arch and self.arch not in arches:
            choices = ", ".join(arches)
            yield "arch", f"for an {arch} board, release {self.version} takes one of: {choices}"
        if self.neon and arch == "x86_64":
            yield "neon", "Neon cannot be compiled for an x86_64 board; set it to false"
        if self.tuner not in self.release.tuner_levels:
            yield "tuner", f"release {self.version} has only none and exhaustive; choose one"
        for option in _BUILD_OPTIONS if self.prebuilt else ():
            if getattr(self, option):
                yield option, "has no effect beside edgeprov_acl_prebuilt; remove one of the two"
