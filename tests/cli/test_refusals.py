"""Bad input to a command is named, exits 2, and changes nothing."""

import os
import subprocess
import sys
import time

import psutil
import pytest
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader

from edgeprov.ansible_api.selection import within_limit
from edgeprov.results.history import Baseline, History
from edgeprov.util.errors import InputError
from edgeprov.virtual.hardware import write_tree
from support.lab import REPOSITORY, SCRIPTS, tree


@pytest.fixture
def refused(cold_lab):
    def run(*words, cause):
        before, done = tree(cold_lab.folder), cold_lab.edgeprov(*words)
        assert (done.status, cause in done.stderr) == (2, True), done.stderr
        assert tree(cold_lab.folder).items() >= before.items()

    return run


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ("all:!g-4", "No host or group matches g-4"),
        ("g3,g9", "No host or group matches g9"),
        (",", "names nothing"),
        ("@blank.txt", "names nothing"),
        ("@/dev/null", "--limit: "),
        ("~(", "Correct the pattern"),
        ("boards[9]", "Correct the pattern"),
    ],
)
def test_each_part_of_a_limit_must_match(limit, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "blank.txt").write_text("\r\n")
    manager = InventoryManager(DataLoader(), parse=False)
    manager.add_group("boards")
    for name in ("g3", "g4"):
        manager.add_host(name, "boards")
    manager.reconcile_inventory()
    assert within_limit(manager, "all:!g4") == {"g3"}
    with pytest.raises(InputError, match=cause):
        within_limit(manager, limit)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["remove", "--limit", "all:!bord"], "No host or group matches bord"),
        (["remove", "--limit", " "], "--limit: The value is empty"),
        (["bench", "--against", ""], "--against: The value is empty"),
        (["bench", "--runs", "9" * 5000], "is more than the limit of 50000"),
        (["bench", "--csv", "inventory/new.csv"], "is part of the inventory"),
        (["bench", "--junit", "notes.txt"], "exists, and is not an earlier output"),
        (["report", "--offline", "--output", "inventory/hosts.yml"], "is part of the inventory"),
        (["report", "--offline", "--output", "results/history.sqlite"], "the lab's own files"),
        (["report", "--offline", "--output", "notes.txt"], "exists, and is not an earlier output"),
        (["enroll", "@~nobody-here/f"], "There is no user 'nobody-here'"),
        (["enroll", "a", "--key", "~nobody-here/f"], "There is no user 'nobody-here'"),
    ],
    ids=lambda value: " ".join(value)[:40] if isinstance(value, list) else "",
)
def test_a_bad_flag(cold_lab, refused, words, cause):
    write_tree(cold_lab.folder, {"notes.txt": "mine", "results/notes.txt": "mine"}, {})
    refused(*words, cause=cause)


def test_an_earlier_report_is_replaced(cold_lab):
    for _ in range(2):
        assert cold_lab.edgeprov("report", "--offline", "--output", "page.html").status == 0


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("inventory/group_vars/all.yml", "edgeprov_env: {A: !!binary aGk=}", "Put it in quotes"),
        ("inventory/group_vars/all.yml", "edgeprov_env: {A: 2026-01-02 10:00:00}", "in quotes"),
        ("edgeprov.lock", "[" * 100_000, "edgeprov.lock: Lists and mappings are nested more"),
    ],
    ids=["binary", "time", "deep"],
)
def test_a_bad_file(cold_lab, refused, name, text, cause):
    write_tree(cold_lab.folder, {name: text}, {})
    refused("validate", cause=cause)


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("../../large", "exceed the limit of 1 GiB"),
        ("nowhere", "is a link to nothing"),
        (".", "is a link to a folder that holds it"),
        ("../../pipe", "is neither a file nor a folder"),
    ],
)
def test_what_run_cannot_send(cold_lab, refused, tmp_path, target, cause):
    write_tree(tmp_path, {"large/file": ""}, {})
    os.truncate(tmp_path / "large/file", 1100 << 20)
    os.mkfifo(tmp_path / "pipe")
    write_tree(cold_lab.folder, {"program": "#!/bin/sh\n"}, {"data/link": target})
    refused("run", "program", "--send", "data", cause=cause)
    if target == "../../large":
        refused("run", tmp_path / "large/file", cause=cause)


def test_init_writes_nothing_through_a_link_or_beside_a_file(cold_lab, refused):
    write_tree(cold_lab.folder, {"b/inventory": "mine"}, {"a/ansible.cfg": "../elsewhere"})
    refused("init", "a", cause="these files exist: a/ansible.cfg")
    refused("init", "b", cause="b/inventory exists and is not a folder")
    assert [path.name for path in (cold_lab.folder / "b").iterdir()] == ["inventory"]


def test_a_subfolder_is_told_of_its_lab_and_the_c_locale_works(cold_lab):
    cold_lab.env["LC_ALL"] = "C"
    assert cold_lab.edgeprov("plan", "--offline").status == 0
    lab, cold_lab.folder = cold_lab.folder, cold_lab.folder / "inventory"
    assert f"Run the command in {lab}, which has one" in cold_lab.edgeprov("validate").stderr


def test_a_history_that_cannot_be_written_is_named_before_any_measurement(tmp_path, monkeypatch):
    (tmp_path / "history.sqlite").touch()
    monkeypatch.setattr(os, "access", lambda path, mode: path == tmp_path)  # root can write to all.
    with pytest.raises(InputError, match=r"cannot write to \S+history\.sqlite"):
        History(tmp_path / "history.sqlite").require_writable()


def test_a_baseline_in_utf_16_is_read(tmp_path):
    text = (REPOSITORY / "tests/released/0.1.0/bench.json").read_text()
    (tmp_path / "earlier.json").write_text(text, "utf-16")
    assert len(Baseline.named(str(tmp_path / "earlier.json"), []).entries) == 1


def test_the_lock_is_written_through_a_link_and_a_leftover_is_cleaned(cold_lab):
    killed = "from edgeprov.util.atomic_write import atomic_write; import os, pathlib\n"
    killed += "with atomic_write(pathlib.Path('shared.lock')): os._exit(0)"
    subprocess.run([sys.executable, "-c", killed], cwd=cold_lab.folder, check=True)
    assert len(list(cold_lab.folder.iterdir())) == 2
    write_tree(cold_lab.folder, {"shared.lock": "{}"}, {"edgeprov.lock": "shared.lock"})
    assert cold_lab.edgeprov("lock", "--offline").status == 0
    assert '"builds"' in (cold_lab.folder / "shared.lock").read_text()
    names = {path.name for path in cold_lab.folder.iterdir()} - {".ansible"}
    assert names == {"inventory", "edgeprov.lock", "shared.lock"}


@pytest.mark.parametrize(
    "function", ["edgeprov.cli.common.play.report", "edgeprov.steps.plan.find_changes"]
)
def test_a_bugs_whole_traceback_is_in_a_log_that_the_message_names(cold_lab, tmp_path, function):
    """One is in the command line, and the other in a task."""
    module, _, name = function.rpartition(".")
    bug = f"import {module}\n{module}.{name} = lambda *arguments: 1 / 0\n"
    write_tree(tmp_path, {"site/sitecustomize.py": bug}, {})
    environment = cold_lab.env | {"PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run(
        [SCRIPTS / "edgeprov", "status"],
        cwd=cold_lab.folder,
        env=environment,
        capture_output=True,
        text=True,
    )
    [log] = cold_lab.cache.root.glob("logs/bug-*.log")
    assert (done.returncode, str(log) in done.stdout + done.stderr) == (1, True)
    assert log.read_text().count('  File "') >= 3


def test_ansible_ends_when_the_command_line_is_killed(cold_lab, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    cold_lab.write_hosts(
        {"off": {"edgeprov_board": "generic", "ansible_ssh_common_args": f"-F {pipe}"}}
    )
    command = ["nohup", SCRIPTS / "edgeprov", "status"]  # So that no hang-up signal does it.
    run = psutil.Popen(command, cwd=cold_lab.folder, env=cold_lab.env, stdout=subprocess.DEVNULL)
    with pipe.open("w"):  # ssh is now reading its configuration, and waits.
        [ansible] = run.children()
        run.kill()
        run.wait()
        for _ in range(300):
            if not ansible.is_running() or ansible.status() == psutil.STATUS_ZOMBIE:
                return
            time.sleep(0.1)
        ansible.kill()
    pytest.fail("ansible-playbook went on")


def test_ansibles_own_commands_start_without_a_warning(cold_lab):
    assert cold_lab.run("ansible-playbook", "--version").stderr == ""
