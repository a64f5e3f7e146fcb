"""Creating a virtual board, and the ssh configuration that reaches it."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from edgeprov.build.cache import Cache, locked
from edgeprov.config.lab import Board
from edgeprov.config.profiles import Profile
from edgeprov.errors import EdgeprovError
from edgeprov.hashing import fingerprint
from edgeprov.prerequisites import Prerequisite
from edgeprov.virtual import hardware

_HERE = Path(__file__).parent
_BWRAP = Prerequisite("bubblewrap", "bwrap")
_DROPBEAR = Prerequisite("dropbear-bin", "dropbear")  # OpenSSH's package would start a service.
_POCL = Prerequisite("pocl-opencl-icd", "/etc/OpenCL/vendors/pocl.icd")
PREREQUISITES = (
    *(_BWRAP, _DROPBEAR, _POCL),
    Prerequisite("pocl-opencl-icd", "/usr/share/pocl"),  # Removing it leaves its file in /etc.
    Prerequisite("g++", "gcc"),
    Prerequisite("opencl-c-headers", "/usr/include/CL/cl_layer.h"),
)

USER, USER_ID = "edgeprov", 1000
DRIVER_ENVIRONMENT = {
    "OPENCL_LAYERS": "/var/lib/virtual-board/layer.so",
    "POCL_CACHE_DIR": "/var/cache/pocl",
    # PoCL would look for these in /sys.
    "HWLOC_SYNTHETIC": f"numa:1(memory=4GB) core:{len(os.sched_getaffinity(0))} pu:1",
}
_SHARED_WITH_CONTROLLER = ("/usr", "/etc/alternatives")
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
    kernel_cache: Path
    """PoCL's compiled kernels, which all virtual boards share."""

    @classmethod
    def of(cls, board: Board, cache: Cache) -> "VirtualBoard":
        """Each lab has boards of its own, even under the same names."""
        which = fingerprint([str(board.inventory_dir.resolve()), board.name, board.profile.name])
        name = re.sub(r"[^\w-]", "-", board.name, flags=re.ASCII)[:40]
        folder = cache.root / "virtual" / f"{name}-{which[:8]}"
        return cls(folder, name, board.profile, cache.root / "pocl")

    @property
    def root(self) -> Path:
        return self.folder / "root"

    @property
    def ssh_args(self) -> str:
        # On the command line, or Ansible would choose a control path by the host's name alone.
        return shlex.join(["-F", str(self.folder / "ssh_config"), "-o", "ControlPath=none"])

    def ensure(self) -> None:
        with locked(self.folder.with_name(f"{self.folder.name}.lock")):
            config, text = self.folder / "ssh_config", self.ssh_config(self.server_command())
            if not config.exists():
                self.create()
            self.kernel_cache.mkdir(exist_ok=True)
            if not config.exists() or config.read_text() != text:
                config.write_text(text)

    def create(self) -> None:
        """The board as it leaves the factory, with keys for both ends."""
        for prerequisite in PREREQUISITES:
            prerequisite.require()
        _check_namespaces()
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(mode=0o700, parents=True)
        for folder in ("opt", "etc/profile.d", "etc/dropbear", "var/lib/virtual-board"):
            (self.root / folder).mkdir(parents=True)
        hardware.power_on(self.root, self.profile)
        shutil.copy(_HERE / "kernel.sh", self.root / "var/lib/virtual-board")
        layer = self.root / DRIVER_ENVIRONMENT["OPENCL_LAYERS"].lstrip("/")
        _run("gcc", "-shared", "-fPIC", "-O2", _HERE / "layer.c", "-o", layer)

        _run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.folder / "key")
        (self.folder / "known_hosts").write_text(f"virtual {self.new_host_key()}\n")
        files = _SYSTEM_FILES | {
            "etc/OpenCL/vendors/pocl.icd": Path(_POCL.provides).read_text(),
            f"home/{USER}/.ssh/authorized_keys": (self.folder / "key.pub").read_text(),
        }
        links = {name: f"usr/{name}" for name in ("bin", "sbin", "lib", "lib64")}
        hardware.write_tree(self.root, files, links)
        # Whatever the umask: the server refuses keys that a group could have written.
        _run("chmod", "-R", "go-w", self.root / "home")

    def new_host_key(self) -> str:
        """Replace the server's key, and return its public half."""
        key = self.root / "etc/dropbear/host_key"
        key.unlink(missing_ok=True)
        output = _run("dropbearkey", "-t", "ed25519", "-f", key)
        return str(re.findall(r"ssh-ed25519 \S+", output)[0])

    def server_command(self, shared: tuple[str, ...] = _SHARED_WITH_CONTROLLER) -> list[str]:
        """Serves one connection on standard input. It can write only to its own folders."""
        command = [_BWRAP.require(), "--unshare-all", "--unshare-user", "--new-session"]
        command += ["--uid", str(USER_ID), "--gid", str(USER_ID), "--hostname", self.name]
        command += ["--bind", str(self.root), "/"]
        command += ["--bind", str(self.kernel_cache), DRIVER_ENVIRONMENT["POCL_CACHE_DIR"]]
        command += [word for path in shared for word in ("--ro-bind-try", path, path)]
        command += [
            "--dev",
            "/dev",
            "--proc",
            hardware.REAL_PROC,
            "--tmpfs",
            "/tmp",
            "--chdir",
            "/",
        ]
        command += ["env", "-i", *(f"{name}={value}" for name, value in DRIVER_ENVIRONMENT.items())]
        command += ["/bin/sh", "/var/lib/virtual-board/kernel.sh", _DROPBEAR.require()]
        return [*command, "-i", "-s", "-e", "-r", "/etc/dropbear/host_key"]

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


def _check_namespaces() -> None:
    try:
        _run(_BWRAP.require(), "--unshare-all", "--unshare-user", "--ro-bind", "/", "/", "true")
    except subprocess.CalledProcessError as error:
        raise EdgeprovError(
            "a virtual board needs user namespaces, and this machine refuses them "
            f"({error.stderr.strip()}). On Ubuntu 24.04, give bwrap an AppArmor profile that "
            "allows userns. In a container, allow them in its security profile"
        ) from error


def _run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout
