"""The lab of the fast tests: its board is a chroot, and its engine is a stand-in.

The steps, the board's scripts and the cache are real. Nothing is compiled, and nothing runs but
the shell and the core utilities. No test with this lab is evidence that an engine works.
"""

import shutil
import struct
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from edgeprov.board_tools import utilities
from edgeprov.builds.sbom import Provenance
from edgeprov.config import profiles
from edgeprov.plan.planner import offline_plan
from edgeprov.steps import controller
from edgeprov.virtual import hardware
from support import direct
from support.lab import REPOSITORY, VIRTUAL, Lab, board_of, make

_ENTER = Path(__file__).with_name("enter.sh")
_NAMESPACES = ["unshare", "--map-root-user", "--mount", "--net", "--pid", "--fork"]
_ENVIRONMENT = [
    "/usr/bin/env",
    "-i",
    "HOME=/home/edgeprov",
    "PATH=/sbin:/usr/bin",
    "SHELL=/bin/bash",
]
_FILES = {
    "etc/passwd": "edgeprov:x:0:0::/home/edgeprov:/bin/bash\n",
    "etc/group": "edgeprov:x:0:\n",
    "etc/profile": 'for file in /etc/profile.d/*.sh; do [ ! -r "$file" ] || . "$file"; done\n',
    "etc/init.d/rcS": "",
    "etc/OpenCL/vendors/standin.icd": "/var/driver.so\n",
}
_METER = '#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done\nshift\nexec "$@"\n'
_LINKS = {name: f"usr/{name}" for name in ("bin", "lib", "lib64")}


class ChrootLab(Lab):
    def __init__(self, folder, cache):
        super().__init__(folder, cache, direct=True)
        root = self.root
        for name in ("opt", "sbin", "tmp", "var", "etc/profile.d", "home/edgeprov"):
            (root / name).mkdir(parents=True)
        hardware.power_on(root, profiles.built_in()["rk3399"])
        hardware.write_tree(root, _FILES, _LINKS | {"etc/os-release": "../usr/lib/os-release"})
        shutil.copy(next(Path("/usr/lib").glob("*/libdl.so.2")), root / "var/driver.so")
        self.on_board("true")  # This creates the mount points.

    @property
    def root(self):
        return self.folder.with_name("board")

    @property
    def login(self):
        return [*_NAMESPACES, "sh", _ENTER, self.root, *_ENVIRONMENT, "sh", "-c"]

    @staticmethod
    def prepare_fork(logins):
        direct.replace_ansible(logins)
        controller.missing_packages = lambda boards: []  # This lab needs no compiler and no ssh.

    def logins(self):
        return {"board": self.login}

    def on_board(self, command):
        """Run a command in a login shell."""
        return subprocess.check_output([*self.login, f". /etc/profile; {command}"], text=True)

    def write(self, **variables):
        super().write(**variables)
        store_stand_in_builds(self.cache, board_of(self.inventory, **VIRTUAL | variables))


def store_stand_in_builds(cache, board):
    """Put a stand-in for each build of the board's engines into the cache."""
    for engine, setup in offline_plan(board).setups.items():
        if board.engines[engine].detects:
            continue  # The test stores what it needs.
        make(cache, setup.model.needs[0])
        _store_stand_ins(cache, board, engine, setup)


def _store_stand_ins(cache, board, engine, setup):
    """The converted model holds the right scores, and the smoke program prints them."""
    scores = board.models(engine)[0].references(cache)[0].values
    program = (REPOSITORY / "tests/standins/smoke_program.sh").read_text()
    contents = {
        setup.model.name: {
            "weights.bin": struct.pack(f"{len(scores)}f", *scores).hex(),
            "findings.json": "{}",
            "input.bin": "",
        },
        f"{engine}-smoke": {f"{engine}-smoke": program},
        utilities.NAME: {"meter": _METER},
    }
    store_files(cache, offline_plan(board).builds([engine]), contents)


def store_files(cache, builds, contents):
    """Cache each missing build as the executable files that `contents` has under its name."""
    for build in builds:
        if not cache.has(build):
            with TemporaryDirectory() as folder:
                for name, text in contents.get(build.name, {"stand-in": build.key}).items():
                    Path(folder, name).parent.mkdir(exist_ok=True)
                    Path(folder, name).write_text(text)
                    Path(folder, name).chmod(0o755)
                cache.store(build, Path(folder), Provenance())
