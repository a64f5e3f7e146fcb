"""Where a build's commands run. This module has the controller; remote.py has other machines."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from edgeprov.build.recipe import Command
from edgeprov.build.root import sandbox, write_programs
from edgeprov.build.toolchain import Toolchain, version_line
from edgeprov.watchdog import orphaned

_BYTES_PER_JOB = 1536 << 20
_WORK_IN_A_ROOT = Path("/edgeprov-build")
"""The same on every machine, since CMake puts it into what it builds."""
_INHERITED = ("HOME", "TMPDIR", "LD_LIBRARY_PATH")

FIXED_VARIABLES = {
    "LC_ALL": "C",
    "PYTHONHASHSEED": "0",
    "PYTHONUNBUFFERED": "1",
    "SOURCE_DATE_EPOCH": "315532800",  # For __DATE__. It is 1980, the first year that zip allows.
    "CMAKE_POLICY_VERSION_MINIMUM": "3.5",  # Or CMake 4 refuses older projects.
}


class Bench(Protocol):
    def compiler(self) -> str:
        """What the toolchain's compiler calls itself."""

    def execute(self, command: Command, log: Path) -> Iterator[int | None]:
        """Append a command's output to the log. Yields None while it runs, and then its status."""

    def bring(self, patterns: Sequence[str]) -> None:
        """Make what the commands wrote at these paths appear in the controller's workshop."""

    def clear(self) -> None:
        """The result is safe: remove what is left."""


def jobs_for(cores: int, memory_bytes: int) -> int:
    return max(1, min(cores, memory_bytes // _BYTES_PER_JOB))


def search_path(toolchain: Toolchain | None, root: Path | None, workspace: Path) -> list[str]:
    """Folders for a PATH that leads to a toolchain's compilers, for work in that folder."""
    # SCons is a dependency of this package, whose scripts need not be on the PATH.
    programs = {"scons": [sys.executable, "-m", "SCons"]}
    compilers = (toolchain.cc, toolchain.cxx) if toolchain else ()
    if root:
        programs |= {name: [*sandbox(root, workspace), name] for name in compilers}
    if toolchain and toolchain.ndk:
        programs |= {name: [str(toolchain.ndk.programs / name)] for name in compilers}
    return [str(write_programs(programs, workspace / "toolchain")), *os.get_exec_path()]


def local_compiler(toolchain: Toolchain, root: Path | None, workspace: Path) -> str:
    if toolchain.ndk:
        return str(toolchain.ndk)
    return version_line(*(sandbox(root, workspace) if root else []), toolchain.cxx)


@dataclass(frozen=True)
class LocalBench:
    folder: Path
    toolchain: Toolchain | None
    root: Path | None
    """The toolchain's, unpacked."""
    python: Path | None
    jobs: int | None
    lock: int
    """Commands inherit this descriptor, so the build stays locked while any of them lives."""

    def compiler(self) -> str:
        assert self.toolchain
        return local_compiler(self.toolchain, self.root, self.folder)

    def execute(self, command: Command, log: Path) -> Iterator[int | None]:
        shell, work = ["sh", "-c", str(command)], self.folder
        if self.root and self.toolchain and self.toolchain.tools:
            shell[:0] = sandbox(self.root, self.folder, work := _WORK_IN_A_ROOT)
        with log.open("a") as output:
            process = subprocess.Popen(
                shell,
                cwd=self.folder,
                env=self._environment(work),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[self.lock],
            )
        while (status := _status_soon(process)) is None:
            if orphaned() and os.getpgrp() == os.getpid():
                # Interrupt this worker and all that it started, as a terminal would: scons then
                # saves what it has done.
                os.killpg(os.getpid(), signal.SIGINT)
            yield None
        yield status

    def bring(self, patterns: Sequence[str]) -> None:
        """They are here."""

    def clear(self) -> None:
        """It has no folder but the workshop."""

    def _environment(self, work: Path) -> dict[str, str]:
        """Nothing of the user's that could change the result without changing the key."""
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        folders = [str(self.python / "bin")] if self.python else []
        folders += search_path(self.toolchain, self.root, self.folder)
        return {name: os.environ[name] for name in _INHERITED if name in os.environ} | {
            **FIXED_VARIABLES,
            "PATH": os.pathsep.join(folders),
            "WORK": str(work),
            "JOBS": str(self.jobs or jobs_for(len(os.sched_getaffinity(0)), memory)),
            "GIT_CEILING_DIRECTORIES": str(work),
        }


def _status_soon(process: subprocess.Popen[bytes]) -> int | None:
    try:
        return process.wait(timeout=0.5)
    except subprocess.TimeoutExpired:
        return None
