"""System packages that the controller needs, and their installation."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from edgeprov.errors import EdgeprovError


@dataclass(frozen=True)
class Prerequisite:
    package: str
    """Its name on Debian and Ubuntu."""
    provides: str
    """A program's name or an absolute path, which shows that it is installed."""

    def find(self) -> str | None:
        if self.provides.startswith("/"):
            return self.provides if Path(self.provides).exists() else None
        return shutil.which(self.provides, path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))

    def require(self) -> str:
        if found := self.find():
            return found
        raise EdgeprovError(
            f"this machine has no {self.provides}. Install it: sudo apt-get install {self.package}"
        )


CMAKE, MAKE, GIT = (Prerequisite(name, name) for name in ("cmake", "make", "git"))
PROTOC = Prerequisite("protobuf-compiler", "protoc")
PROTOBUF = Prerequisite("libprotobuf-dev", "libprotobuf.so")
"""As a toolchain's library."""


def missing(prerequisites: Iterable[Prerequisite]) -> list[str]:
    return sorted({item.package for item in set(prerequisites) if not item.find()})


def install(packages: list[str], say: Callable[[str], None]) -> None:
    """Install with apt, announcing it first. sudo may ask for a password only at a terminal."""
    if not packages:
        return
    command = ["apt-get", "install", "-y", "--no-install-recommends", *packages]
    sudo = [] if os.geteuid() == 0 else ["sudo"] if sys.stdin.isatty() else ["sudo", "-n"]
    if not all(map(shutil.which, ["apt-get", *sudo[:1]])):
        raise EdgeprovError(
            f"this machine lacks these packages (Debian's names): {' '.join(packages)}. "
            "Install them as root and run again."
        )
    by_hand = shlex.join([*sudo[:1], *command])
    say(f"This machine lacks system packages that edgeprov needs. Running: {by_hand}")
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive"]
    # One dead third-party repository fails an update, and need not stop the installation.
    subprocess.run([*apt, "apt-get", "update"], capture_output=True, check=False)
    patiently = ["-o", "DPkg::Lock::Timeout=600"]  # Automatic updates often hold the lock.
    done = subprocess.run([*apt, *command, *patiently], capture_output=True, text=True, check=False)
    if done.returncode:
        raise EdgeprovError(
            f"the installation failed: {done.stderr.strip()}\nRun it yourself: {by_hand}"
        )
