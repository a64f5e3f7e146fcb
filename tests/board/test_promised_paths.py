"""Each path and variable that a release's manual shows is still there. See tests/promised/."""

import subprocess

import pytest
import yaml

from support import apps
from support.lab import REPOSITORY

pytestmark = pytest.mark.direct


def promised(kind):
    files = (REPOSITORY / "tests/promised").glob("*/paths.yml")
    found = [name for file in files for name in yaml.safe_load(file.read_text()).get(kind, [])]
    assert found
    return found


def names_in(environment):
    return {line.partition("=")[0] for line in environment.splitlines()}


def test_on_a_board(live_lab):
    lab = live_lab
    lab.write(**apps.write(lab))
    assert lab.provision("--reboot").status == 0
    paths = [f"/{path.replace('ID', lab.live)}" for path in promised("board")]
    missing = lab.ssh('while read -r p; do [ -e "$p" ] || echo "$p"; done', "\n".join([*paths, ""]))
    assert missing == ""
    environment = lab.ssh("env -i /opt/edgeprov/current/with-env /usr/bin/env")
    assert set(promised("board_variables")) <= names_in(environment)


def test_in_an_sdk(lab):
    assert lab.edgeprov("sdk", "sdk").status == 0
    assert [path for path in promised("sdk") if not (lab.folder / "sdk" / path).exists()] == []
    command = ["env", "-i", "sh", "-c", ". sdk/env.sh; env"]
    environment = subprocess.check_output(command, cwd=lab.folder, text=True)
    assert set(promised("sdk_variables")) <= names_in(environment)
