"""A lab of virtual boards, driven through the real commands. Its builds are the user's cache's."""

import contextlib
import os
import shutil
import subprocess
import sysconfig
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from edgeprov.builds.cache import Cache
from edgeprov.config.board import Board
from edgeprov.config.host import Host, Variable
from edgeprov.config.lab import validate
from edgeprov.results.report import Report
from edgeprov.virtual.board import VirtualBoard

SCRIPTS = Path(sysconfig.get_path("scripts"))


@dataclass(frozen=True)
class Lab:
    folder: Path
    declared: Sequence[Board] = ()
    may_fail: bool = False

    def command(self, program: str, *words: str, **environment: str) -> str:
        done = subprocess.run(
            [SCRIPTS / program, *words],
            cwd=self.folder,
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        has_figures = "bench" in words or self.may_fail  # They are slower, or inexact.
        if done.returncode and not (has_figures and done.returncode == 1):
            raise SystemExit(f"{program} {' '.join(words)} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def edgeprov(self, *words: str) -> Report:
        return Report.model_validate_json(self.command("edgeprov", *words, "--json"))

    @property
    def boards(self) -> list[VirtualBoard]:
        return [VirtualBoard.of(board, Cache.default()) for board in self.declared]


@contextlib.contextmanager
def lab_of(folder: Path, names: Collection[str], **variables: object) -> Iterator[Lab]:
    """Virtual RK3399s, which are deleted afterwards."""
    usual = {"board": "rk3399", "virtual": True, "smoke_timeout": 3600}
    given = {f"edgeprov_{name}": value for name, value in (usual | variables).items()}
    (file := folder / "inventory/hosts.yml").parent.mkdir(parents=True)
    file.write_text(yaml.safe_dump({"boards": {"hosts": dict.fromkeys(names), "vars": given}}))
    as_read = {name: Variable(value, str(file)) for name, value in given.items()}
    lab = Lab(folder, validate(Host(name, file, as_read) for name in names))
    try:
        yield lab
    finally:
        for board in lab.boards:
            shutil.rmtree(board.folder, ignore_errors=True)
