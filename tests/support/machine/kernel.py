"""The guest's kernel and initramfs: Debian's kernel, with the module of a stand-in GPU."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from edgeprov.builds import chroot
from edgeprov.builds.cache import Cache
from edgeprov.util.hashing import file_sha256, fingerprint
from support.machine import target

_HERE = Path(__file__).parent
_INPUTS = {
    "build_kernel.sh": _HERE / "build_kernel.sh",
    "initramfs/init": _HERE / "initramfs.sh",
    "gpu_devfreq.c": _HERE.parents[1] / "standins/gpu_devfreq.c",
}
_TOOLS = target.debian(
    *chroot.SHELL_PACKAGES,
    *(f"linux-image-{target.ARCH}", f"linux-headers-{target.ARCH}", "linux-source"),
    *("busybox-static", "kmod", "make", "tar", "xz-utils"),
)


@dataclass(frozen=True)
class Kernel:
    """A folder of the cache, with `vmlinuz` and `initramfs.cpio`. `Cache.unpacked` makes it."""

    cache: Cache

    def __str__(self):
        return "the test guest's kernel"

    @property
    def key(self):
        hashes = [file_sha256(file) for file in (Path(__file__), *_INPUTS.values())]
        return f"guest-kernel-{fingerprint([_TOOLS.key, hashes])}"

    def unpack(self, folder):
        tools = self.cache.unpacked(_TOOLS)
        [kernel] = tools.glob("boot/vmlinuz-*")
        shutil.copy(kernel, folder / "vmlinuz")
        with TemporaryDirectory() as scratch:
            work = Path(scratch)
            (work / "initramfs").mkdir()
            for name, file in _INPUTS.items():
                shutil.copy(file, work / name)
                (work / name).chmod(0o755)
            sandbox = chroot.sandbox(tools, work, seen_at=Path("/work"))
            command = [*sandbox, "./build_kernel.sh", kernel.name.removeprefix("vmlinuz-")]
            subprocess.run(command, check=True)
            shutil.copy(work / "initramfs.cpio", folder)
