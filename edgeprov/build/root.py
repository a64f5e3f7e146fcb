"""A distribution release's packages, unpacked into a folder. Nothing in it is ever configured."""

import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from edgeprov.apt import Release
from edgeprov.errors import EdgeprovError
from edgeprov.hashing import fingerprint
from edgeprov.prerequisites import Prerequisite

BWRAP = Prerequisite("bubblewrap", "bwrap")
MMDEBSTRAP = Prerequisite("mmdebstrap", "mmdebstrap")
MERGED_FOLDERS = ("bin", "sbin", "lib", "lib64")
"""Links into /usr, so that /usr is all that a sandbox needs of a root."""


@dataclass(frozen=True)
class Root:
    release: Release
    architecture: str
    """In Debian's words."""
    packages: tuple[str, ...]
    mirror: str | None = None
    """The user's choice."""

    def __str__(self) -> str:
        return f"a root of {self.release} for {self.architecture}"

    @property
    def key(self) -> str:
        return f"{self.release.codename}-{self.architecture}-{fingerprint(self.packages)[:8]}"

    @property
    def prerequisites(self) -> tuple[Prerequisite, ...]:
        return BWRAP, MMDEBSTRAP, self.release.keyring

    def unpack(self, folder: Path) -> None:
        """Download with apt, which checks the archive's signatures. It needs no privileges."""
        mirror = self.mirror or self.release.mirror(self.architecture)
        merge = " && ".join(
            f'mkdir -p "$1/usr/{name}" && ln -s usr/{name} "$1/{name}"' for name in MERGED_FOLDERS
        )
        command = [
            *(MMDEBSTRAP.require(), "--variant=extract", "--format=directory"),
            # The check guards against packages' scripts, and extracting runs none.
            *("--mode=chrootless", "--skip=check/chrootless", f"--setup-hook={merge}"),
            f"--architectures={self.architecture}",
            f"--components={self.release.components}",
            f"--keyring={self.release.keyring.require()}",
            f"--include={','.join(self.packages)}",
            '--aptopt=Acquire::http::Timeout "20"',
            *(self.release.codename, str(folder), *filter(None, [mirror])),
        ]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode:
            errors = [line for line in done.stderr.splitlines() if line.startswith("E: ")]
            raise EdgeprovError(
                f"{self} could not be made: {next(iter(errors), done.stderr.strip())}\n"
                "Name a mirror that has it in edgeprov_apt_mirror."
            )


def write_wrappers(root: Path, programs: tuple[str, ...], workspace: Path) -> Path:
    """A folder for the PATH, whose programs are the root's and can write only to the workspace."""
    sandbox = [BWRAP.require(), "--unshare-net", "--ro-bind", str(root / "usr"), "/usr"]
    sandbox += [word for name in MERGED_FOLDERS for word in ("--symlink", f"usr/{name}", name)]
    sandbox += ["--dev", "/dev", "--tmpfs", "/tmp", "--bind", str(workspace), str(workspace)]
    sandbox += ["--setenv", "PATH", "/usr/bin", "--unsetenv", "TMPDIR"]
    folder = workspace / "toolchain"
    folder.mkdir(parents=True, exist_ok=True)
    for program in programs:
        (folder / program).write_text(f'#!/bin/sh\nexec {shlex.join([*sandbox, program])} "$@"\n')
        (folder / program).chmod(0o755)
    return folder
