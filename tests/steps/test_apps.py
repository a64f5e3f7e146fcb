"""Apps without a service. This lab's board keeps no process between two commands."""

import shutil

import pytest

from support import apps
from support.lab import tree
from support.models import light


def write(lab, **options):
    lab.write(edgeprov_engines=[], **apps.write(lab, service=None, **options))


def test_an_app_is_installed_checked_repaired_and_removed(lab):
    bare = tree(lab.root)
    write(lab)
    board = lab.provision().board
    assert {"install the app sorter", "run the check of sorter"} < set(board["changes"])
    assert [(app["name"], app["check"]) for app in board["apps"]] == [("sorter", "passed")]
    assert lab.on_board("$EDGEPROV_ROOT/apps/sorter/sorter check") == "checking 1\n"
    assert lab.provision().board == board | {"changed": False, "changes": [], "drift": []}

    (lab.root / "opt/edgeprov/current/apps/sorter/sorter").unlink()
    assert "sorter was changed or deleted" in lab.edgeprov("status", "--json").board["drift"][0]
    assert "run the check of sorter" in lab.provision().board["changes"]
    assert lab.edgeprov("status").status == 0

    write(lab, version=2)
    assert "edgeprov_apps.sorter.files has changed." in lab.edgeprov("status").stdout
    assert lab.provision().status == lab.edgeprov("rollback", "--limit", "all").status == 0
    assert lab.on_board("$EDGEPROV_ROOT/apps/sorter/sorter check") == "checking 1\n"
    assert lab.edgeprov("remove", "--limit", "all").status == 0
    assert tree(lab.root) == bare


def test_a_failed_check_keeps_the_old_generation(lab):
    write(lab)
    live = lab.provision().board["generation"]
    write(lab, version=2, check_status=5)
    cause = "The check of sorter ended with status 5.\n  > checking 2"
    assert lab.provision().failed(cause, f"{live} stays live")["apps"][0]["check"] == "failed"
    lab.write(edgeprov_engines=[], **apps.write(lab, check="sleep 100"), edgeprov_smoke_timeout=1)
    lab.provision().failed("The check of sorter was stopped after 1 seconds")
    assert lab.live == live


def test_the_check_sees_the_new_generation_and_smoke_repeats_it(lab):
    check = """test "$SITE" = "it's \\$HOME" -a -f "$EDGEPROV_ROOT/models/acl/light/weights.bin" """
    app = apps.write(lab, service=None, check=f"{check} -a ! -e /var/broken")
    lab.write(**light(lab.folder), **app, edgeprov_env={"SITE": "it's $HOME"})
    lab.provision().passed()
    shutil.rmtree(lab.folder / "build")  # Only `provision` and its dry runs need the files.
    assert lab.edgeprov("smoke").status == 0
    (lab.root / "var/broken").touch()
    lab.edgeprov("smoke", "--json").failed("The check of sorter ended with status 1")
    apps.write(lab)
    assert lab.edgeprov("status", "--json").board["drift"] == ["sorter has not passed its check."]


def test_a_folder_keeps_its_shape_and_its_programs(lab):
    apps.write(lab)
    (lab.folder / "build/the data").mkdir()
    (lab.folder / "build/the data/é $x.txt").write_text("labels")
    (lab.folder / "build/link").symlink_to("the data")
    write(lab, files="../build")
    lab.provision().failed("status 126")
    (lab.folder / "build/sorter").chmod(0o700)
    assert lab.provision().status == 0
    assert lab.on_board("cat $EDGEPROV_ROOT/apps/sorter/link/*") == "labels"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (".links", b"", "edgeprov needs the name of"),
        ("a\nb", b"", "a character that is not text"),
        ("cut", b"\x7fELF" + bytes(30), "is damaged"),
    ],
)
def test_files_that_cannot_be_sent_are_refused(lab, name, content, cause):
    write(lab, files="../build")
    (lab.folder / "build" / name).write_bytes(content)
    lab.provision().failed(cause)
    assert not (lab.root / "opt/edgeprov").exists()


def test_a_program_for_another_architecture_is_refused(lab):
    write(lab)
    shutil.copy("/bin/true", program := lab.folder / "build/sorter")
    content = program.read_bytes()
    program.write_bytes(content[:18] + (40).to_bytes(2, "little") + content[20:])
    lab.provision().failed("build/sorter: The file is for armhf", "edgeprov sdk")


def test_missing_files_are_bad_input_only_where_they_are_needed(lab):
    write(lab, files="../build/absent")
    run = lab.edgeprov("validate")
    assert run.status == 2
    assert "host board: edgeprov_apps.sorter.files: " in run.stderr
    assert lab.provision().status == 2
    assert lab.edgeprov("lock", "--offline").status == lab.edgeprov("gc").status == 0
