"""The guest's Debian release and architecture. It has the controller's architecture."""

from edgeprov.builds.chroot import Chroot
from edgeprov.platforms.arch import DEBIAN_NAMES, TRIPLES, controller_arch
from edgeprov.platforms.prerequisites import Prerequisite
from edgeprov.platforms.releases import RELEASES

RELEASE = RELEASES["bookworm"]
ARCH = DEBIAN_NAMES[controller_arch()]
TRIPLE = TRIPLES[controller_arch()]

QEMU, QEMU_MACHINE, CONSOLE = {
    "amd64": (
        Prerequisite("qemu-system-x86", "qemu-system-x86_64"),
        ("-machine", "q35"),
        "ttyS0",
    ),
    "arm64": (
        Prerequisite("qemu-system-arm", "qemu-system-aarch64"),
        ("-machine", "virt", "-cpu", "cortex-a53"),
        "ttyAMA0",
    ),
}[ARCH]
MKE2FS, E2FSCK, DEBUGFS = (Prerequisite("e2fsprogs", n) for n in ("mke2fs", "e2fsck", "debugfs"))


def debian(*packages):
    """Return a chroot of the guest's release, with these packages."""
    return Chroot(RELEASE, ARCH, packages)
