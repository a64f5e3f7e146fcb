"""The files of a guest's disk after journal recovery. The disk is never mounted."""

import os
import stat
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from support.machine import target, write_log
from support.machine.guest import copy_disk

_FOLDERS = ("/etc", "/home", "/opt")
_IN_MEMORY = "/dev/shm"  # e2fsck waits for its writes, which takes long on a disk.
_REPAIRED = 1


class Entry(NamedTuple):
    mode: int
    owner: int
    """This is the guest's user id only if the tests run as root."""
    content: bytes
    """A file's bytes, or a link's target."""

    @property
    def is_folder(self):
        return stat.S_ISDIR(self.mode)

    @property
    def is_link(self):
        return stat.S_ISLNK(self.mode)


class DamagedDiskError(Exception):
    """The file system needs more than the repair that a boot does by itself."""


def take(disk, blocks=()):
    """Return the entries of /etc, /home and /opt by path, for a copy of a disk with more blocks."""
    with TemporaryDirectory(dir=_IN_MEMORY) as scratch:
        copy, files = Path(scratch, "disk"), Path(scratch, "files")
        copy_disk(disk, copy)
        write_log.apply(blocks, copy)
        fsck = subprocess.run([target.E2FSCK.require(), "-fp", copy], capture_output=True)
        if fsck.returncode > _REPAIRED:
            raise DamagedDiskError((fsck.stdout + fsck.stderr).decode())
        files.mkdir()
        dump = [target.DEBUGFS.require(), "-R", f"rdump {' '.join(_FOLDERS)} {files}", copy]
        subprocess.run(dump, capture_output=True, check=True)
        return dict(_entries(files, ""))


def _entries(folder, name):
    for found in os.scandir(folder):
        path, status, content = f"{name}/{found.name}", found.stat(follow_symlinks=False), b""
        if found.is_symlink():
            content = bytes(Path(found).readlink())
        elif found.is_dir():
            yield from _entries(found, path)
        else:
            content = Path(found).read_bytes()
        yield path, Entry(status.st_mode, status.st_uid, content)
