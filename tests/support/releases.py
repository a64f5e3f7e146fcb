"""The real earlier releases, from this repository's history."""

import contextlib
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.lab import REPOSITORY

COMMITS = {"0.1.0": "ab18af1", "0.2.0": "fcb1aa4"}
_MAIN_MODULES = {"0.1.0": "edgeprov.cli.program"}


@dataclass(frozen=True)
class Release:
    version: str
    folder: Path

    @classmethod
    def unpack(cls, version, parent):
        command = ["git", "archive", COMMITS[version]]
        archive = subprocess.run(command, cwd=REPOSITORY, capture_output=True)
        if archive.returncode:
            pytest.skip(f"this clone does not have the commit of release {version}")
        folder = parent / f"release-{version}"
        folder.mkdir()
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        return cls(version, folder)

    @contextlib.contextmanager
    def serving(self, lab):
        """Give a function that runs this release's `edgeprov` in the lab, and expects success."""
        module = _MAIN_MODULES.get(self.version, "edgeprov.cli.main")

        def edgeprov(*words):
            run = lab.run("python", "-c", f"from {module} import main; main()", *words)
            assert run.status == 0, run.stdout + run.stderr
            return run

        lab.env["PYTHONPATH"] = str(self.folder)
        found = lab.run("python", "-c", "import edgeprov; print(edgeprov.__file__)").stdout
        assert found.startswith(str(self.folder)), "that is not the old code"
        yield edgeprov
        del lab.env["PYTHONPATH"]
