"""How Compute Library's releases differ, from their SConstruct files and upstream's change log."""

from dataclasses import dataclass

from edgeprov.arch import Arch
from edgeprov.sources.base import Source
from edgeprov.sources.debian import DebianSource
from edgeprov.sources.trees import GitSource

TESTED_VERSION = "24.11"
OLDEST_VERSION = "19.02"

Edit = tuple[str, str, str]
"""A file, a text in it, and what replaces that text."""

_UPSTREAM = "https://github.com/ARM-software/ComputeLibrary.git"
_PINNED: dict[str, list[Source]] = {
    "24.11": [
        DebianSource(
            debian="arm-compute-library",
            name="arm-compute-library_24.11+dfsg.orig.tar.xz",
            sha256="cebdf5dfe8b35007a84e3dfb6794ffe07064d9297bffeb5df0765437bf69c556",
        ),
        GitSource(git=_UPSTREAM, tag="v24.11"),
    ],
    "19.02": [GitSource(git=_UPSTREAM, commit="514be65ad8d3340f53fd9591035352ed285811ba")],
}


@dataclass(frozen=True)
class Release:
    version: str

    def since(self, version: str) -> bool:
        return self.version >= version  # Year and month have two digits each.

    @property
    def sources(self) -> list[Source]:
        return _PINNED.get(self.version) or [GitSource(git=_UPSTREAM, tag=f"v{self.version}")]

    @property
    def libraries(self) -> list[str]:
        """In link order."""
        core = [] if self.since("24.01") else ["arm_compute_core"]
        return ["arm_compute_graph", "arm_compute", *core]

    @property
    def standard(self) -> str:
        return "c++14" if self.since("21.02") else "gnu++11"

    @property
    def forced_includes(self) -> list[str]:
        """Flags for the standard headers that old releases use without including them."""
        headers = [] if self.since("24.01") else ["cstdint", "limits", "stdexcept", "iterator"]
        return [word for header in headers for word in ("-include", header)]

    def edits(self, arch: Arch) -> list[Edit]:
        """What its source needs to build with today's Python and with older compilers."""
        if not self.since("20.05"):  # It embeds its kernels in a way that needs Python 2.
            return [("SConscript", "contents().splitlines()", "contents().decode().splitlines()")]
        if self.version == "24.11" and arch == "arm64":  # To GCC 10, the call is ambiguous.
            return [("src/core/helpers/LUTManager.cpp", "std::exp(-x)", "std::exp(-float(x))")]
        return []

    def scons_arches(self, arch: Arch) -> list[str]:
        """The values of scons's `arch` that suit an architecture, the default first."""
        if arch == "arm64":
            newer = ["armv8a", "armv8.2-a"] if self.since("20.05") else []
            return ["arm64-v8a", "arm64-v8.2-a", *newer]
        return ["armv7a" if arch == "armhf" else "x86_64"]
