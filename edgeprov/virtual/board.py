"""Creating a virtual board, and the ssh configuration that reaches it."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from edgeprov.builds import bubblewrap
from edgeprov.builds.bubblewrap import BWRAP
from edgeprov.builds.cache import Cache
from edgeprov.builds.chroot import MERGED_FOLDERS
from edgeprov.builds.executors.local import search_path
from edgeprov.config.board import Board
from edgeprov.config.profiles import Profile
from edgeprov.platforms.arch import ELF_MACHINES
from edgeprov.util.atomic_write import atomic_write
from edgeprov.util.file_locks import locked
from edgeprov.util.hashing import fingerprint
from edgeprov.virtual import hardware
from edgeprov.virtual.system import VirtualSystem

_HERE = Path(__file__).parent

USER, USER_ID = "edgeprov", 1000
ORIGINAL_LAB = "_EDGEPROV_LAB"
"""In a worker's environment: the lab's folder on the controller. A worker has only a copy."""
_LAYOUT = 3
"""Raise this when a board that was created earlier would no longer work."""
_OWN = "var/lib/virtual-board"
_SYSTEM_FILES = {
    "etc/passwd": f"{USER}:x:{USER_ID}:{USER_ID}::/home/{USER}:/bin/bash\n",
    "etc/group": f"{USER}:x:{USER_ID}:\n",
    "etc/shells": "/bin/sh\n/bin/bash\n",
    "etc/motd": "This is a virtual board. Its timings are not a real board's.\n",
    "etc/profile": 'for file in /etc/profile.d/*.sh; do [ ! -r "$file" ] || . "$file"; done\n',
    "etc/init.d/rcS": 'for file in /etc/init.d/S*; do [ ! -x "$file" ] || "$file" start; done\n',
}


@dataclass(frozen=True)
class VirtualBoard:
    folder: Path
    name: str
    profile: Profile
    system: VirtualSystem
    cache: Cache

    @classmethod
    def of(cls, board: Board, cache: Cache) -> "VirtualBoard":
        """Find a board's sandbox. Each lab has its own boards, even under the same names."""
        kind = [_LAYOUT, board.profile.name, board.assumed_abi.arch, board.assumed_abi.release]
        if board.settings.virtual_opencl != "pocl":
            kind.append(board.settings.virtual_opencl)
        lab = os.environ.get(ORIGINAL_LAB) or str(board.inventory_dir.resolve())
        which = fingerprint([lab, board.name, kind])
        name = re.sub(r"[^\w-]", "-", board.name, flags=re.ASCII)[:40]
        folder = cache.root / "virtual" / f"{name}-{which[:8]}"
        return cls(folder, name, board.profile, VirtualSystem.of(board), cache)

    @property
    def root(self) -> Path:
        return self.folder / "root"

    @property
    def kernel_cache(self) -> Path:
        """The OpenCL drivers' compiled kernels, which all virtual boards share."""
        return self.cache.root / "pocl"

    def _programs(self) -> Path:
        """Return the folder whose usr/ is the board's."""
        return self.cache.unpacked(self.system.root) if self.system.root else Path("/")

    @property
    def ssh_args(self) -> str:
        # ControlPath is set here. Otherwise Ansible would choose one by the host's name alone.
        return shlex.join(["-F", str(self.folder / "ssh_config"), "-o", "ControlPath=none"])

    def ensure(self) -> None:
        """Create the sandbox if it does not exist."""
        with locked(self.folder.with_name(f"{self.folder.name}.lock"), "creating"):
            config = self.folder / "ssh_config"
            if not config.exists():
                self._create()
            self.kernel_cache.mkdir(exist_ok=True)
            # Another release of edgeprov may have created the board.
            _update(self.root / _OWN / "kernel.sh", (_HERE / "kernel.sh").read_text())
            _update(config, self.ssh_config(self.server_command()))

    def _create(self) -> None:
        """Create a bare board, with SSH keys for both ends."""
        for prerequisite in self.system.prerequisites:
            prerequisite.require()
        bubblewrap.require("A virtual board", bubblewrap.FOR_A_VIRTUAL_BOARD)
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(mode=0o700, parents=True)
        for folder in ("opt", "tmp", "sbin", "etc/profile.d", "etc/dropbear", _OWN):
            (self.root / folder).mkdir(parents=True)
        hardware.power_on(self.root, self.profile, mainline=self.system.driver.mainline)
        shutil.copytree(self.root / "sys", self.root / _OWN / "sys", symlinks=True)
        (self.root / "sbin/reboot").write_text(f"#!/bin/sh\n: >/{_OWN}/rebooting\n")
        (self.root / "sbin/reboot").chmod(0o755)
        (self.root / "tmp").chmod(0o1777)
        self._build_driver()

        _run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.folder / "key")
        (self.folder / "known_hosts").write_text(f"virtual {self.new_host_key()}\n")
        files = _SYSTEM_FILES | {
            self.system.driver.icd_file: f"/{_OWN}/{self.system.driver.wrapper}\n",
            f"home/{USER}/.ssh/authorized_keys": (self.folder / "key.pub").read_text(),
        }
        links = {name: f"usr/{name}" for name in MERGED_FOLDERS if name != "sbin"}
        hardware.write_tree(self.root, files, links | {"etc/os-release": "../usr/lib/os-release"})
        # The server refuses keys that a group could have written, and the umask may allow that.
        _run("chmod", "-R", "go-w", self.root / "home")

    def _build_driver(self) -> None:
        toolchain, driver = self.system.toolchain, self.system.driver
        library = (self._programs() / driver.icd_file).read_text().strip()
        source = shutil.copy(_HERE / "driver.c", self.folder)
        flags = ["-shared", "-fPIC", "-O2", f'-DDRIVER="{library}"', "-ldl"]
        if driver.device_name:
            flags.append(f'-DNAME="{driver.device_name}"')
        root = self.cache.unpacked(toolchain.root) if toolchain.root else None
        path = f"PATH={':'.join(search_path(toolchain, root, self.folder))}"
        _run("env", path, toolchain.cc, source, *flags, "-o", self.root / _OWN / driver.wrapper)

    def new_host_key(self) -> str:
        """Replace the server's key, and return its public half."""
        key = self.root / "etc/dropbear/host_key"
        key.unlink(missing_ok=True)
        output = _run("dropbearkey", "-t", "ed25519", "-f", key)
        return str(re.findall(r"ssh-ed25519 \S+", output)[0])

    def server_command(self, shared: tuple[str, ...] = ("usr", "etc/alternatives")) -> list[str]:
        """Return the command that serves one SSH connection on standard input, in the sandbox."""
        command = [*self._emulation(), BWRAP.require(), "--unshare-all", "--unshare-user"]
        command += ["--uid", str(USER_ID), "--gid", str(USER_ID), "--hostname", self.name]
        command += ["--new-session", "--bind", str(self.root), "/", "--chdir", "/"]
        command += ["--bind", str(self.kernel_cache), "/var/cache/pocl"]
        for path in shared:
            command += ["--ro-bind-try", str(self._programs() / path), f"/{path}"]
        command += ["--dev", hardware.REAL_DEV, "--proc", hardware.REAL_PROC]
        if self.system.emulator:  # A service outlives the connection. So must QEMU's registration.
            command += ["--ro-bind", "/proc/sys/fs/binfmt_misc", f"{hardware.REAL_DEV}/binfmt_misc"]
        command += ["/usr/bin/env", "-i", "/bin/sh", f"/{_OWN}/kernel.sh", "/usr/sbin/dropbear"]
        return [*command, "-i", "-s", "-r", "/etc/dropbear/host_key"]

    def _emulation(self) -> list[str]:
        if not (qemu := self.system.emulator):
            return []
        machine = f"{ELF_MACHINES[self.system.toolchain.arch]:02x}"
        script = ["sh", str(_HERE / "emulate.sh"), qemu.require(), machine]
        return ["unshare", "--map-root-user", "--mount", *script]

    def ssh_config(self, server_command: list[str]) -> str:
        proxy = shlex.join([sys.executable, "-I", "-S", str(_HERE / "proxy.py"), *server_command])
        text = f"""\
ProxyCommand {proxy}
ProxyUseFdpass yes
User {USER}
IdentityFile "{self.folder}/key"
IdentitiesOnly yes
HostKeyAlias virtual
UserKnownHostsFile "{self.folder}/known_hosts"
StrictHostKeyChecking yes
"""
        return text.replace("%", "%%")


def _update(file: Path, text: str) -> None:
    if not file.exists() or file.read_text() != text:
        with atomic_write(file) as draft:
            draft.write_text(text)


def _run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout
