"""A lab of virtual boards, driven through the real commands. Its builds are the user's cache's."""

import contextlib
import shutil
import subprocess
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from edgeprov.build.cache import Cache
from edgeprov.config import inventory
from edgeprov.report import Report
from edgeprov.virtual.board import VirtualBoard

SCRIPTS = Path(sysconfig.get_path("scripts"))


@dataclass(frozen=True)
class Lab:
    folder: Path

    def command(self, program: str, *words: str) -> str:
        done = subprocess.run(
            [SCRIPTS / program, *words], cwd=self.folder, capture_output=True, text=True
        )
        if done.returncode and not ("--against" in words and done.returncode == 1):
            raise SystemExit(f"{program} {' '.join(words)} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def edgeprov(self, *words: str) -> Report:
        return Report.model_validate_json(self.command("edgeprov", *words, "--json"))

    @property
    def boards(self) -> list[VirtualBoard]:
        declared = inventory.load(self.folder / "inventory", "", "", False, {})
        return [VirtualBoard.of(board, Cache.default()) for board in declared.boards]


@contextlib.contextmanager
def lab_of(folder: Path, names: Iterable[str], **variables: object) -> Iterator[Lab]:
    """Virtual RK3399s, which are deleted afterwards."""
    given = {"board": "rk3399", "virtual": True, "smoke_timeout": 3600} | variables
    group = {"hosts": dict.fromkeys(names), "vars": {f"edgeprov_{k}": v for k, v in given.items()}}
    (folder / "inventory").mkdir(parents=True)
    (folder / "inventory/hosts.yml").write_text(yaml.safe_dump({"boards": group}))
    boards = (lab := Lab(folder)).boards
    try:
        yield lab
    finally:
        for board in boards:
            shutil.rmtree(board.folder, ignore_errors=True)
