"""Where a build is made: a folder that outlives an interruption, and a log."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from edgeprov.build.recipe import Command
from edgeprov.errors import EdgeprovError
from edgeprov.sources.base import PinnedFile, Source
from edgeprov.sources.choice import first_available

_BYTES_PER_JOB = 1 << 30
_INHERITED = ("HOME", "TMPDIR", "LD_LIBRARY_PATH")
_ERROR = re.compile(r"^.*(\berror: |undefined reference|^ERROR|Error ?: |\*\*\* ).*$", re.MULTILINE)


@dataclass(frozen=True)
class Workshop:
    folder: Path
    """Holds the unpacked result of each needed build, under that build's name."""
    log: Path
    downloads: Path
    search_path: str
    """The PATH, on which the build's toolchain comes first."""
    jobs: int
    lock: int
    """Commands inherit this descriptor, so the build stays locked while any of them lives."""
    say: Callable[[str], None]

    @property
    def out(self) -> Path:
        """What a build leaves here is its result."""
        return self.folder / "out"

    def fetch(self, sources: Sequence[PinnedFile], setting: str) -> Path:
        return first_available(sources, lambda file: file.fetch(self.downloads), setting, self.say)

    def checkout(
        self, sources: Sequence[Source], setting: str, prepare: Callable[[Path], object]
    ) -> Path:
        """The source tree, as an interrupted build left it or else fresh.

        `prepare` checks and patches a fresh tree. If it raises SourceError, the next is tried.
        """
        tree, fresh = self.folder / "source", self.folder / "source.new"

        def take(source: Source) -> Path:
            shutil.rmtree(fresh, ignore_errors=True)
            source.checkout(fresh, self.downloads)
            prepare(fresh)
            return fresh.rename(tree)

        if tree.exists():
            self.say("resuming an unfinished build")
            return tree
        return first_available(sources, take, setting, self.say)

    def run(
        self, command: Command, cwd: Path | None = None, watch: Callable[[str], None] | None = None
    ) -> str:
        """Run a command into the log and return its output. `watch` sees the output so far."""
        with self.log.open("a") as log, self.log.open(errors="replace") as reader:
            print(f"$ {command}", file=log, flush=True)
            reader.seek(0, os.SEEK_END)
            process = subprocess.Popen(
                # SCons is a dependency of this package, whose scripts need not be on the PATH.
                [sys.executable, "-m", "SCons", *command.argv[1:]]
                if command.argv[0] == "scons"
                else command.argv,
                cwd=cwd or self.folder,
                env=self._environment() | dict(command.env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[self.lock],
            )
            output, parent = "", os.getppid()
            while not _ends_soon(process):
                if os.getppid() != parent and os.getpgrp() == os.getpid():
                    # Ansible was killed, and this worker of its was not. Interrupt it and all that
                    # it started, as a terminal would: scons then saves what it has done.
                    os.killpg(os.getpid(), signal.SIGINT)
                output += reader.read()
                if watch:
                    watch(output)
            output += reader.read()
        if process.returncode:
            raise EdgeprovError(f"{first_error(output)}\nThe whole log: {self.log}")
        return output

    def _environment(self) -> dict[str, str]:
        """Nothing of the user's that could change the result without changing the key."""
        return {name: os.environ[name] for name in _INHERITED if name in os.environ} | {
            "PATH": self.search_path,
            "LC_ALL": "C",
            "PYTHONHASHSEED": "0",
            "PYTHONUNBUFFERED": "1",
            "GIT_CEILING_DIRECTORIES": str(self.folder),
            "SCONSFLAGS": f"-j{self.jobs}",
        }


def _ends_soon(process: subprocess.Popen[bytes]) -> bool:
    try:
        process.wait(timeout=0.5)
    except subprocess.TimeoutExpired:
        return False
    return True


def default_jobs() -> int:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return max(1, min(len(os.sched_getaffinity(0)), memory // _BYTES_PER_JOB))


def first_error(output: str) -> str:
    """The line that says why a build failed. Later errors are usually its consequences."""
    found = _ERROR.search(output)
    line = found[0] if found else output.strip().rpartition("\n")[2]
    if "Killed" in line and "cc1" in line:
        return f"{line}\nThe compiler ran out of memory: lower edgeprov_build_jobs."
    return line
