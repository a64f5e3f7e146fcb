"""edgeprov.lock. With the stand-in library, in a real git repository."""

import json
import subprocess

import pytest

from edgeprov.builds.runner import BuildRunner
from edgeprov.plan.planner import offline_plan
from edgeprov.util.errors import EdgeprovError
from support import systems
from support.lab import VIRTUAL, board_of
from support.models import light

pytestmark = pytest.mark.direct


def tag(tree):
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    commands = (["init"], ["add", "."], ["commit", "-m", "Test"], ["tag", "-fam", "Test", "v1"])
    for command in commands:
        subprocess.run(["git", *author, *command], cwd=tree, check=True, capture_output=True)
    return subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=tree, text=True).strip()


@pytest.fixture
def pinned(cold_lab, tree):
    tag(tree)
    source = {"git": str(tree), "tag": "v1"}
    return light(cold_lab.folder) | {
        "edgeprov_acl_version": "19.02",
        "edgeprov_acl_sources": source,
    }


def read(lab):
    return json.loads((lab.folder / "edgeprov.lock").read_text())


def edit(lab, change):
    change(lock := read(lab))
    (lab.folder / "edgeprov.lock").write_text(json.dumps(lock))


def test_it_pins_every_input_and_locked_names_each_difference(cold_lab, pinned, tree):
    lab, file = cold_lab, cold_lab.folder / "edgeprov.lock"
    lab.write(**pinned)
    assert "Write it with `edgeprov lock`" in lab.provision("--locked").stderr
    assert (lab.edgeprov("lock", "--check").status, file.exists()) == (1, False)
    assert lab.edgeprov("lock").status == 0
    lock, text = read(lab), file.read_text()
    assert text == json.dumps(lock, indent=2, sort_keys=True) + "\n"
    assert lock["version"] == 1
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=tree, text=True).strip()
    assert lock["tags"] == {f"tag:v1@{tree}": f"commit:{head}"}
    assert [name.startswith("g++ ") for name in lock["compilers"].values()] == [True]
    materials = {n: m for build in lock["builds"].values() for n, m in build["materials"].items()}
    graph = pinned["edgeprov_models"]["light"]["graph"]
    assert materials["light graph"]["sources"] == [f"sha256:{graph['sha256']}"]
    assert materials["Arm Compute Library"]["patches"][0].startswith("SConscript ")

    file.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert lab.edgeprov("lock", "--check").status == 0
    assert lab.provision("--locked", "--check").status == 0
    lab.write(**pinned | light(lab.folder, answer=1), edgeprov_acl_asserts=True)
    lab.provision("--locked").failed(
        "commands differ in asserts=0 asserts=1", "light graph: sources"
    )
    assert not (lab.cache.root / "builds").exists()
    assert lab.edgeprov("plan", "--offline", "--locked").status == 1
    assert lab.playbook("--check", "-e", "edgeprov_locked=true").status == 2
    assert "edgeprov.lock is out of date" in lab.edgeprov("plan").stdout


def test_a_moved_tag_or_another_compiler_is_refused_before_the_build(cold_lab, pinned, tree):
    lab = cold_lab
    lab.write(**pinned)
    assert lab.edgeprov("lock", "--offline").status == 0

    def build(locked):
        board = board_of(lab.inventory, **VIRTUAL | pinned, edgeprov_locked=locked)
        resolver = board.resolver(lab.cache)
        library = offline_plan(board).setups["acl"].software[0]
        return [BuildRunner(resolver).ensure(step) for step in resolver.resolve([library])]

    (tree / "core.cpp").write_text((tree / "core.cpp").read_text() + "// later\n")
    moved = tag(tree)
    with pytest.raises(EdgeprovError, match=f"is commit:{moved}, and edgeprov.lock has commit:"):
        build(locked=True)
    assert build(locked=False) == [True]
    with pytest.raises(EdgeprovError, match="lock has commit"):  # Nor will the cached one do.
        build(locked=True)
    assert f"is commit:{moved}, locked commit:" in lab.edgeprov("lock", "--offline").stdout
    assert build(locked=True) == []

    edit(lab, lambda lock: lock.update(compilers=dict.fromkeys(lock["compilers"], "g++ 1.0")))
    with pytest.raises(EdgeprovError, match=r"edgeprov\.lock has g\+\+ 1\.0"):
        build(locked=True)


def test_what_the_lock_refuses_is_neither_sent_nor_accepted_on_a_board(lab):
    lab.write(**light(lab.folder))
    assert [lab.edgeprov(task).status for task in ("lock", "build")] == [0, 0]
    sound = read(lab)
    edit(lab, lambda lock: lock.update(compilers=dict.fromkeys(lock["compilers"], "g++ 1.0")))
    lab.provision("--locked", "--tags", "deploy").failed("lock has g++ 1.0", "Nothing went live")
    assert lab.provision().status == 0
    lab.edgeprov("status", "--locked", "--json").failed("was built from g++ (", "edgeprov remove")
    edit(lab, lambda lock: lock.update(sound))
    assert lab.edgeprov("status", "--locked").status == 0


def test_it_remembers_what_a_board_answered_and_keeps_those_not_selected(cold_lab, pinned):
    lab = cold_lab
    host = VIRTUAL | pinned | systems.reached_by(lab.virtual(), lab.virtual().server_command())
    lab.write_hosts({"board": host, "other": VIRTUAL | pinned, "sold": VIRTUAL | pinned})
    assumed = lab.edgeprov("lock", "--offline", "--json").report["boards"][0]
    assert assumed["abi"]["release"] == ""
    assert assumed["notes"][0].startswith("The board was not probed")
    lab.write_hosts({"board": host, "other": VIRTUAL | pinned})
    answered = lab.edgeprov("lock", "--board", "board", "--json").board["abi"]
    assert (answered["release"] != "", list(read(lab)["boards"])) == (True, ["board", "other"])
    assert lab.edgeprov("plan", "--offline", "--board", "board", "--json").board["abi"] == answered
    assert lab.edgeprov("lock", "--offline", "--check").status == 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<<<<<<< HEAD\n{}", "merge conflict"),
        ('{"version": 2}', "version: The file has format 2. Upgrade edgeprov"),
        ('{"version": 1, "boards": {"a": {}}}', "boards.a.abi"),
    ],
)
def test_a_lock_that_cannot_be_read_is_bad_input_and_stays(cold_lab, content, cause):
    (file := cold_lab.folder / "edgeprov.lock").write_text(content)
    run = cold_lab.edgeprov("lock", "--offline")
    assert (run.status, file.read_text()) == (2, content)
    assert f"{file}: " in run.stderr
    assert cause in run.stderr
