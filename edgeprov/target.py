"""What a build is for: an architecture, and the compiler that produces code for it."""

import functools
import platform
import shutil
import subprocess
from dataclasses import dataclass
from typing import Literal

from edgeprov.prerequisites import Prerequisite

Arch = Literal["arm64", "armhf", "x86_64"]

_TRIPLES: dict[Arch, str] = {
    "arm64": "aarch64-linux-gnu",
    "armhf": "arm-linux-gnueabihf",
    "x86_64": "x86_64-linux-gnu",
}
_MACHINES: dict[str, Arch] = {"aarch64": "arm64", "armv7l": "armhf", "x86_64": "x86_64"}
_ELF_MACHINES: dict[int, Arch] = {183: "arm64", 40: "armhf", 62: "x86_64"}
ELF_HEADER_BYTES = 20


def controller_arch() -> Arch:
    return _MACHINES[platform.machine()]


def elf_arch(header: bytes) -> Arch | None:
    """The architecture that the start of an ELF file names."""
    if not header.startswith(b"\x7fELF"):
        return None
    return _ELF_MACHINES.get(int.from_bytes(header[18:ELF_HEADER_BYTES], "little"))


@dataclass(frozen=True)
class Toolchain:
    """The controller's GCC for one architecture."""

    arch: Arch

    @property
    def native(self) -> bool:
        return self.arch == controller_arch()

    @property
    def prefix(self) -> str:
        return "" if self.native else f"{_TRIPLES[self.arch]}-"

    @property
    def cc(self) -> str:
        return f"{self.prefix}gcc"

    @property
    def cxx(self) -> str:
        return f"{self.prefix}g++"

    @property
    def prerequisite(self) -> Prerequisite:
        package = "g++" if self.native else f"g++-{_TRIPLES[self.arch].replace('_', '-')}"
        return Prerequisite(package, self.cxx)

    @property
    def identity(self) -> str:
        """The toolchain's share of a build key."""
        return f"{self.arch}: {_version(self.cxx) if shutil.which(self.cxx) else 'not installed'}"


@functools.cache
def _version(compiler: str) -> str:
    return subprocess.check_output([compiler, "--version"], text=True).partition("\n")[0]
