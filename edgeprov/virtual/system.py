"""A virtual board's programs: the controller's own, or a release's, under QEMU if need be."""

from dataclasses import dataclass

from edgeprov.apt import RELEASES
from edgeprov.arch import DEBIAN_NAMES, TRIPLES, controller_arch
from edgeprov.build.root import BWRAP, Root
from edgeprov.build.toolchain import Controller, Toolchain
from edgeprov.config.board import Board
from edgeprov.prerequisites import Prerequisite

# OpenSSH's package would start a service on the controller. Dropbear's does not.
DROPBEAR = Prerequisite("dropbear-bin", "dropbear")
OWN_PROGRAMS = (
    *(BWRAP, DROPBEAR),
    Prerequisite("pocl-opencl-icd", "/usr/share/pocl"),  # Its file in /etc outlives its removal.
    Prerequisite("ocl-icd-libopencl1", f"/usr/lib/{TRIPLES[controller_arch()]}/libOpenCL.so.1"),
    Prerequisite("g++", "gcc"),
)
_PACKAGES = (
    *("base-files", "bash", "coreutils", "dash", "dropbear-bin", "grep", "gzip", "sed", "tar"),
    *("libstdc++6", "ocl-icd-libopencl1", "pocl-opencl-icd", "util-linux"),
)


@dataclass(frozen=True)
class System:
    toolchain: Toolchain
    """For the board's OpenCL driver."""
    root: Root | None
    """None if the board shares the controller's /usr."""

    @classmethod
    def of(cls, board: Board) -> "System":
        arch, codename = board.assumed_abi.arch, board.assumed_abi.release
        mirror = board.settings.apt_mirror
        toolchain = Toolchain.of_release(codename, arch, mirror, Controller())
        if toolchain.native and not toolchain.release:
            return cls(toolchain, None)
        return cls(toolchain, Root(RELEASES[codename], DEBIAN_NAMES[arch], _PACKAGES, mirror))

    @property
    def emulator(self) -> Prerequisite | None:
        if self.toolchain.native:
            return None
        cpu = TRIPLES[self.toolchain.arch].partition("-")[0]
        return Prerequisite("qemu-user-static", f"qemu-{cpu}-static")

    @property
    def prerequisites(self) -> list[Prerequisite]:
        if not self.root:
            return list(OWN_PROGRAMS)
        needed = [DROPBEAR, *self.root.prerequisites, *self.toolchain.prerequisites]
        return needed + ([self.emulator] if self.emulator else [])
