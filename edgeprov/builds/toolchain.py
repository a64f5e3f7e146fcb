"""The compiler that builds for a board, the machine that runs it, and how old it may be."""

import dataclasses
import functools
import platform
import re
import shutil
import subprocess
from dataclasses import dataclass, field

from edgeprov.builds.chroot import SHELL_PACKAGES, Chroot
from edgeprov.builds.ndk import Ndk
from edgeprov.platforms.arch import (
    DEBIAN_NAMES,
    SYSTEM_NAMES,
    TRIPLES,
    Arch,
    System,
    controller_arch,
)
from edgeprov.platforms.prerequisites import Prerequisite
from edgeprov.platforms.releases import RELEASES, Release, own_codename
from edgeprov.util.errors import EdgeprovError


@dataclass(frozen=True)
class Machine:
    """A host of the inventory that compiles: a builder, or the board itself."""

    name: str
    arch: Arch
    system: System = "linux"
    release: str = ""
    compiler: str = ""
    """The compiler's version line. Keys use it if the machine's release is not known."""
    jobs: int | None = None
    host_key: str | None = None


@dataclass(frozen=True)
class Controller:
    """The properties of the controller that build keys depend on."""

    arch: Arch = field(default_factory=controller_arch)
    release: str = field(default_factory=own_codename)
    glibc: str = field(default_factory=lambda: platform.libc_ver()[1])
    compilers: dict[str, str] = field(default_factory=dict, compare=False)
    """Version lines that are known in advance, by compiler name. A bundle provides them."""

    def compiler(self, name: str) -> str:
        """Return a compiler's version line."""
        if name in self.compilers:
            return self.compilers[name]
        return version_line(name) if shutil.which(name) else "not installed"


@dataclass(frozen=True)
class Toolchain:
    arch: Arch
    release: Release | None = None
    """On the controller, None means its own compiler. Any release is unpacked as a chroot."""
    mirror: str | None = None
    host: Machine | None = None
    """None for the controller."""
    ndk: Ndk | None = None
    tools: tuple[Prerequisite, ...] = ()
    """Programs that must be beside the compiler."""
    libraries: tuple[Prerequisite, ...] = ()
    """Development packages for the target, each with its file in the target's library folder."""
    controller: Controller = field(default_factory=Controller)

    @classmethod
    def of_release(
        cls, codename: str, arch: Arch, mirror: str | None, controller: Controller
    ) -> "Toolchain":
        """Use a release's compiler. For its own or an unknown release, the controller's is used."""
        release = None if codename == controller.release else RELEASES.get(codename)
        return cls(arch, release, mirror, controller=controller)

    @classmethod
    def on(cls, host: Machine, arch: Arch, controller: Controller) -> "Toolchain":
        return cls(arch, RELEASES.get(host.release), host=host, controller=controller)

    def with_packages(
        self, *tools: Prerequisite, libraries: tuple[Prerequisite, ...] = ()
    ) -> "Toolchain":
        """Return the same toolchain, with more programs and development packages."""
        release = self.release
        if libraries and not (release or self.native or self.host):
            # Another architecture's packages are never installed on the controller.
            release = RELEASES.get(self.controller.release)
        return dataclasses.replace(self, release=release, tools=tools, libraries=libraries)

    def __str__(self) -> str:
        if self.ndk:
            return str(self.ndk)
        if self.host:
            return f"{self.host.name}'s {self.cxx if self.system == 'linux' else 'compiler'}"
        return f"{self.release}'s {self.cxx}" if self.release else f"this machine's {self.cxx}"

    @property
    def system(self) -> System:
        return "android" if self.ndk else self.host.system if self.host else "linux"

    @property
    def target(self) -> str:
        if self.system != "linux":
            return f"{self.arch} {SYSTEM_NAMES[self.system]}"
        return f"{self.arch} {self.release}" if self.release else self.arch

    @property
    def native(self) -> bool:
        return self.arch == (self.host or self.controller).arch

    @property
    def prefix(self) -> str:
        return "" if self.native else f"{TRIPLES[self.arch]}-"

    @property
    def cc(self) -> str:
        return self.ndk.compiler(self.arch) if self.ndk else f"{self.prefix}gcc"

    @property
    def cxx(self) -> str:
        return f"{self.cc}++" if self.ndk else f"{self.prefix}g++"

    @property
    def tools_release(self) -> Release | None:
        """The release that the build's programs come from, if it is a known one."""
        return self.release or (None if self.host else RELEASES.get(self.controller.release))

    @property
    def gcc(self) -> int | None:
        """GCC's major version, if the compiler is GCC and its version is known."""
        if self.tools_release and not self.ndk:
            return self.tools_release.gcc
        found = re.search(r"g\+\+.*\) (\d+)\.", self.host.compiler) if self.host else None
        return int(found[1]) if found else None

    @property
    def packages(self) -> tuple[Prerequisite, ...]:
        """The packages that must be installed where the compiler runs."""
        if self.system != "linux":
            return self.tools
        triple = TRIPLES[self.arch]
        suffix = "" if self.native else f":{DEBIAN_NAMES[self.arch]}"
        compiler = "g++" if self.native else f"g++-{triple.replace('_', '-')}"
        libraries = (
            Prerequisite(library.package + suffix, f"/usr/lib/{triple}/{library.provides}")
            for library in self.libraries
        )
        return Prerequisite(compiler, self.cxx), *self.tools, *libraries

    @property
    def root(self) -> Chroot | None:
        """The compiler's chroot. It has the controller's architecture, so nothing is emulated."""
        if self.host or not self.release:
            return None
        names = tuple(item.package for item in self.packages)
        if self.tools:
            names += SHELL_PACKAGES
        return Chroot(self.release, DEBIAN_NAMES[self.controller.arch], names, self.mirror)

    @property
    def prerequisites(self) -> tuple[Prerequisite, ...]:
        """The packages that must be installed on the controller."""
        if self.host:
            return ()
        return self.root.prerequisites if self.root else self.packages

    @property
    def name_in_lock(self) -> str:
        """The name in the lock file. It tells a release's native and cross compilers apart."""
        return f"{self.cxx} for {self.identity}"

    @property
    def identity(self) -> str:
        """The toolchain's part of a build key. It is known before a chroot has been made."""
        if self.ndk:
            return f"{self.arch}: {self.ndk}"
        if self.release:
            return f"{self.arch}: {self.release.codename}"
        if self.host:
            return f"{self.arch}: {self.host.compiler or self.host.system}"
        return f"{self.arch}: {self.controller.compiler(self.cxx)}"


@functools.cache
def version_line(*compiler: str) -> str:
    done = subprocess.run([*compiler, "--version"], capture_output=True, text=True)
    if done.returncode:
        raise EdgeprovError(f"`{compiler[-1]} --version` failed: {done.stderr.strip()}")
    return done.stdout.partition("\n")[0]


@dataclass(frozen=True)
class ToolVersions:
    gcc: int = 0
    cmake: tuple[int, int] = (0, 0)

    def lack_in(self, toolchain: Toolchain) -> str | None:
        """Say which of a toolchain's programs is too old. One of an unknown version passes."""
        release = toolchain.tools_release
        if release and release.cmake < self.cmake:
            needed, found = ("{}.{}".format(*each) for each in (self.cmake, release.cmake))
            return f"The engine is built with CMake {needed}, and {release} has {found}."
        if (gcc := toolchain.gcc) and gcc < self.gcc:
            return f"The engine is built with GCC {self.gcc}, and {toolchain} is GCC {gcc}."
        return None

    @property
    def oldest_releases(self) -> list[Release]:
        """Each distribution's oldest release that has such programs."""
        fitting = [r for r in RELEASES.values() if r.gcc >= self.gcc and r.cmake >= self.cmake]
        return [
            min((r for r in fitting if r.distribution == name), key=lambda r: r.glibc)
            for name in ("debian", "ubuntu")
        ]
