"""The GCC that builds for a board: the controller's, or that of the board's own release."""

import functools
import shutil
import subprocess
from dataclasses import dataclass

from edgeprov.apt import RELEASES, Release, own_codename
from edgeprov.arch import DEBIAN_NAMES, TRIPLES, Arch, controller_arch
from edgeprov.build.root import Root
from edgeprov.prerequisites import Prerequisite


@dataclass(frozen=True)
class Toolchain:
    arch: Arch
    release: Release | None = None
    """None for the controller's own compiler."""
    mirror: str | None = None

    @classmethod
    def of_release(cls, codename: str, arch: Arch, mirror: str | None) -> "Toolchain":
        """That release's compiler. For the controller's release, or an unknown one, its own."""
        return cls(arch, None if codename == own_codename() else RELEASES.get(codename), mirror)

    def __str__(self) -> str:
        return f"{self.release}'s {self.cxx}" if self.release else f"this machine's {self.cxx}"

    @property
    def target(self) -> str:
        return f"{self.arch} {self.release}" if self.release else self.arch

    @property
    def native(self) -> bool:
        return self.arch == controller_arch()

    @property
    def prefix(self) -> str:
        return "" if self.native else f"{TRIPLES[self.arch]}-"

    @property
    def cc(self) -> str:
        return f"{self.prefix}gcc"

    @property
    def cxx(self) -> str:
        return f"{self.prefix}g++"

    @property
    def _package(self) -> str:
        return "g++" if self.native else f"g++-{TRIPLES[self.arch].replace('_', '-')}"

    @property
    def root(self) -> Root | None:
        """It has the controller's architecture, so even a cross build runs at full speed."""
        if not self.release:
            return None
        return Root(self.release, DEBIAN_NAMES[controller_arch()], (self._package,), self.mirror)

    @property
    def prerequisites(self) -> tuple[Prerequisite, ...]:
        return self.root.prerequisites if self.root else (Prerequisite(self._package, self.cxx),)

    @property
    def identity(self) -> str:
        """The toolchain's share of a build key. It is known before a root has been made."""
        if self.release:
            return f"{self.arch}: {self.release.codename}"
        return f"{self.arch}: {_version(self.cxx) if shutil.which(self.cxx) else 'not installed'}"


@functools.cache
def _version(compiler: str) -> str:
    return subprocess.check_output([compiler, "--version"], text=True).partition("\n")[0]
