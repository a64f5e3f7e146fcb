"""A distribution release's packages, unpacked into a folder. Nothing in it is ever configured."""

import shlex
import subprocess
from collections.abc import Mapping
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
SHELL_PACKAGES = ("bash", "coreutils", "dash", "debianutils", "findutils", "grep", "mawk", "sed")
"""What build scripts take for granted."""
_ALTERNATIVES = {"awk": "mawk", "cc": "gcc", "c++": "g++", "which": "which.debianutils"}
"""Links that packages make only when they are configured."""


@dataclass(frozen=True)
class Root:
    release: Release
    architecture: str
    """In Debian's words."""
    packages: tuple[str, ...]
    """Those of another architecture are written NAME:ARCHITECTURE."""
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
        foreign = sorted({name.partition(":")[2] for name in self.packages} - {""})
        architectures = [self.architecture, *foreign]
        sources = [
            f"deb [arch={name} signed-by={self.release.keyring.require()}] "
            f"{self.mirror or self.release.mirror(name)} {self.release.codename} "
            f"{self.release.components}"
            for name in architectures
        ]
        merge = " && ".join(
            f'mkdir -p "$1/usr/{name}" && ln -s usr/{name} "$1/{name}"' for name in MERGED_FOLDERS
        )
        command = [
            *(MMDEBSTRAP.require(), "--variant=extract", "--format=directory"),
            # The check guards against packages' scripts, and extracting runs none.
            *("--mode=chrootless", "--skip=check/chrootless", f"--setup-hook={merge}"),
            f"--architectures={','.join(architectures)}",
            f"--include={','.join(self.packages)}",
            '--aptopt=Acquire::http::Timeout "20"',
            *(self.release.codename, str(folder), *sources),
        ]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode:
            errors = [line for line in done.stderr.splitlines() if line.startswith("E: ")]
            raise EdgeprovError(
                f"{self} could not be made: {next(iter(errors), done.stderr.strip())}\n"
                "Name a mirror that has it in edgeprov_apt_mirror."
            )
        programs = folder / "usr/bin"
        for name, target in _ALTERNATIVES.items():
            if (programs / target).exists() and not (programs / name).exists():
                (programs / name).symlink_to(target)


def sandbox(root: Path, workspace: Path, seen_at: Path | None = None) -> list[str]:
    """Ahead of a command: it is the root's, has no network, and writes only to the workspace."""
    words = [BWRAP.require(), "--unshare-net", "--ro-bind", str(root / "usr"), "/usr"]
    words += [word for name in MERGED_FOLDERS for word in ("--symlink", f"usr/{name}", name)]
    words += ["--dev", "/dev", "--ro-bind", "/proc", "/proc", "--tmpfs", "/tmp"]
    words += ["--bind", str(workspace), str(seen_at or workspace)]
    words += ["--chdir", str(seen_at)] if seen_at else []
    return [*words, "--setenv", "PATH", "/usr/bin", "--unsetenv", "TMPDIR"]


def write_programs(programs: Mapping[str, list[str]], folder: Path) -> Path:
    """A folder for the PATH, in which each name stands for the start of a command."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, words in programs.items():
        (folder / name).write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        (folder / name).chmod(0o755)
    return folder
