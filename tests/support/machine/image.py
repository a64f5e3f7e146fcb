"""The guest's disks. /usr is a read-only disk of its own, so the root disk is quick to copy."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from edgeprov.builds.cache import Cache
from edgeprov.util.hashing import file_sha256, fingerprint
from edgeprov.virtual.hardware import write_tree
from support.machine import flavours, target

_ROOT_SIZE, _USR_SIZE = "128M", "400M"
_ROOT_OPTIONS = ("-N", "2048", "-J", "size=4", "-E", "lazy_itable_init=0,lazy_journal_init=0")
_FOLDERS = ("dev", "etc/profile.d", "opt", "proc", "root", "run", "sys", "tmp", "usr", "var/tmp")
_MODES = {"tmp": 0o1777, "var/tmp": 0o1777, "etc/shadow": 0o600, "etc/ssh/host_key": 0o600}
_HOME = flavours.HOME.removeprefix("/")


@dataclass(frozen=True)
class Image:
    """A folder of the cache, with both disks and the SSH keys. `Cache.unpacked` makes it."""

    cache: Cache
    flavour: flavours.Flavour

    def __str__(self):
        return f"the disks of the {self.flavour.name} test guest"

    @property
    def _packages(self):
        return target.debian(*flavours.PACKAGES, *self.flavour.packages)

    @property
    def key(self):
        hashes = [file_sha256(Path(file)) for file in (__file__, flavours.__file__)]
        return f"guest-{self.flavour.name}-{fingerprint([self._packages.key, hashes])}"

    def unpack(self, folder):
        packages = self.cache.unpacked(self._packages)
        for name in ("host_key", "login_key"):
            keygen = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", ""]
            subprocess.run([*keygen, "-f", folder / name], check=True)

        edits = [f"symlink {name} {to}" for name, to in self.flavour.usr_links.items()]
        edits.append("set_inode_field bin/sudo mode 0104755")
        _pack(packages / "usr", folder / "usr.img", _USR_SIZE, edits, "-O", "^has_journal")

        with TemporaryDirectory() as scratch:
            root = Path(scratch, "root")
            self._write_root(root, packages, keys=folder)
            edits = [
                f"set_inode_field {path.relative_to(root)} {field} {flavours.USER_ID}"
                for path in (root / _HOME, *(root / _HOME).rglob("*"))
                for field in ("uid", "gid")
            ]
            _pack(root, folder / "root.img", _ROOT_SIZE, edits, *_ROOT_OPTIONS)

    def _write_root(self, root, packages, keys):
        sysv = shutil.ignore_patterns("rc?.d")  # No flavour runs the scripts in these folders.
        shutil.copytree(packages / "etc", root / "etc", symlinks=True, ignore=sysv)
        shutil.copytree(packages / "etc/skel", root / _HOME)
        for name in _FOLDERS:
            (root / name).mkdir(parents=True, exist_ok=True)
        files = flavours.FILES | self.flavour.files
        files |= {
            "etc/profile": (packages / "usr/share/base-files/profile").read_text(),
            "etc/ssh/host_key": (keys / "host_key").read_text(),
            f"{_HOME}/.ssh/authorized_keys": (keys / "login_key.pub").read_text(),
        }
        links = {name: f"usr/{name}" for name in ("bin", "lib", "lib64", "sbin")}
        write_tree(root, files, links | {"var/run": "/run"} | self.flavour.links)
        # Any library will do as the stand-in OpenCL driver, because nothing loads it.
        library = packages / "usr/lib" / target.TRIPLE / "libdl.so.2"
        shutil.copy(library, root / "var/standin-driver.so")
        subprocess.run(["chmod", "-R", "u=rwX,go=rX", root], check=True)
        programs = {name: 0o755 for name, text in files.items() if text.startswith("#!")}
        for name, mode in (programs | _MODES).items():
            (root / name).chmod(mode)


def _pack(tree, disk, size, edits, *options):
    """Make an ext4 disk of a tree whose files will belong to root, and apply debugfs's edits."""
    mke2fs = [target.MKE2FS.require(), "-q", "-t", "ext4", "-b", "4096", "-I", "256", *options]
    subprocess.run(["unshare", "--map-root-user", *mke2fs, "-d", tree, disk, size], check=True)
    debugfs = [target.DEBUGFS.require(), "-w", "-f", "-", disk]
    done = subprocess.run(debugfs, input="\n".join(edits), capture_output=True, text=True)
    # debugfs prints its version first. Its exit status says nothing about the commands.
    assert not done.stderr.splitlines()[1:], done.stderr
