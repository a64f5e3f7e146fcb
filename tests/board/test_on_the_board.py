"""edgeprov on the board itself, with `ansible_connection: local`, a real sudo and its password.

edgeprov runs in the virtual board's root, so it sees only that board's /sys, /etc and /opt.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from edgeprov.ansible_api.connection import as_over_ssh
from edgeprov.config.host import Host, Variable
from edgeprov.config.lab import validate
from edgeprov.config.problems import InvalidLabError
from edgeprov.virtual.hardware import write_tree
from support import systems
from support.lab import (
    GPU_NODE,
    REPOSITORY,
    SCRIPTS,
    Lab,
    Run,
    cache_files,
    default_builds,
    snapshot,
)

HOME = "/home/edgeprov"
LOCAL = {
    "ansible_connection": "local",
    "ansible_host": "localhost",  # So that edgeprov starts no sandbox for this virtual board.
    "ansible_become_password": systems.SUDO_PASSWORD,
}
EDGEPROVS_FOLDERS = {str(REPOSITORY), sys.prefix, sys.base_prefix} - {"/usr"}
AS_THE_USER = (
    "mkdir -m 1777 /run/dev/shm && mount -t proc -o ro proc /proc && "  # Python needs these.
    'exec setpriv --reuid 1000 --regid 1000 --clear-groups "$@"'
)
as_root = pytest.mark.skipif(os.getuid() != 0, reason="only root can start a board that has sudo")


class LabOnTheBoard(Lab):
    def __init__(self, outside):
        virtual = outside.virtual()
        systems.give_sudo(virtual)
        self.board = virtual.root
        (self.board / "dev/mali0").chmod(0o666)
        home = self.board / HOME.lstrip("/")
        super().__init__(home / "lab", outside.cache)
        (builds := home / ".cache/edgeprov/builds").mkdir(parents=True)
        for file in cache_files(outside.cache, default_builds(**outside.model)):
            shutil.copy(file, builds)
        declared = outside.model["edgeprov_models"]["light"]
        shutil.copy(declared["graph"]["file"], self.folder)
        models = {"light": declared | {"graph": "../model.onnx"}}
        self.model = outside.model | {"edgeprov_models": models} | LOCAL
        self.write()
        subprocess.run(["chown", "-R", "1000:1000", home], check=True)
        self.env = {"HOME": HOME, "SHELL": "/bin/sh", "LANG": "C.UTF-8"}
        self.env["PATH"] = f"{SCRIPTS}:/usr/bin"

    def edgeprov(self, *arguments, stdin=""):
        command = ["unshare", "--mount", "--net", "--pid", "--fork", "--kill-child"]
        command += ["sh", REPOSITORY / "tests/support/enter.sh", self.board]
        command += ["sh", "-c", AS_THE_USER, "sh", "env", "-i", "-C", f"{HOME}/lab"]
        command += [*map("=".join, self.env.items()), SCRIPTS / "edgeprov", *arguments]
        env = os.environ | {"ALSO_SHARED": "\n".join(sorted(EDGEPROVS_FOLDERS))}
        done = subprocess.run(command, env=env, input=stdin, capture_output=True, text=True)
        return Run(done.returncode, done.stdout, done.stderr)


@as_root
def test_a_board_provisions_uses_and_cleans_itself(lab):
    lab = LabOnTheBoard(lab)
    governor = lab.board / GPU_NODE / "governor"
    assert lab.provision().passed()["changed"]
    assert governor.read_text().strip() == "performance"
    assert (lab.board / "opt/edgeprov/current").lstat().st_uid == 0

    # From here on, the login has the generation's environment, with a NumPy for another Python.
    write_tree(lab.board, {"opt/other/python/numpy.py": "raise ImportError"}, {})
    lab.env |= {"EDGEPROV_ROOT": "/opt/other", "PYTHONPATH": "/opt/other/python"}
    before = snapshot(lab.board / "opt")
    assert not lab.provision().passed()["changed"]
    assert lab.edgeprov("status", "--json").passed()["drift"] == []
    assert snapshot(lab.board / "opt") == before
    bench = lab.edgeprov("bench", "model.onnx", "--engine", "acl", "--runs", "5", "--json")
    assert bench.status == 0, bench.stdout + bench.stderr
    del lab.env["EDGEPROV_ROOT"], lab.env["PYTHONPATH"]

    doctor = lab.edgeprov("doctor")
    assert (doctor.status, "ssh" in doctor.stdout) == (0, False), doctor.stdout
    (lab.folder / "own.sh").write_text("#!/bin/sh\ncommand -v python3; echo $EDGEPROV_ROOT\n")
    run = lab.edgeprov("run", "own.sh")
    assert ("/opt/edgeprov/" in run.stdout, str(SCRIPTS) in run.stdout) == (True, False), run
    shell = lab.edgeprov("shell", stdin="echo $EDGEPROV_ROOT; exit 3")
    assert (shell.status, shell.stdout) == (3, "/opt/edgeprov/current\n")

    removed = lab.edgeprov("remove", "--board", "board")
    assert removed.status == 0, removed
    assert not (lab.board / "opt/edgeprov").exists()
    assert governor.read_text().strip() == "simple_ondemand"


@as_root
def test_a_missing_password_is_asked_for(lab):
    lab = LabOnTheBoard(lab)
    lab.write(edgeprov_engines=[], ansible_become_password="")
    lab.provision().failed("--ask-become-pass")


def test_a_hung_command_ends_with_every_process_that_holds_its_output():
    command = as_over_ssh("sh -c 'sleep 9999 & echo started; wait'", seconds=0)
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert (done.stdout, done.returncode != 0) == ("started\n", True)


@pytest.mark.parametrize(
    ("key", "value"),
    [("edgeprov_reboot", True), ("edgeprov_power_cycle", "off"), ("edgeprov_labgrid_place", "a")],
)
@pytest.mark.parametrize("connection", ["local", "ansible.builtin.local"])
def test_what_would_stop_edgeprov_itself_is_refused(connection, key, value):
    given = {"edgeprov_board": "rk3399", key: value}
    variables = {name: Variable(each, "hosts.yml") for name, each in given.items()}
    host = Host("board", Path("/lab/hosts.yml"), variables, connection=connection)
    with pytest.raises(InvalidLabError, match=f"{key}: With ansible_connection: local"):
        validate([host])
