"""A lock that a real release has written stays valid, and still refuses what it pins."""

import json

import pytest

from edgeprov.config import lockfile
from edgeprov.plan import lockfile_check
from support.lab import board_of
from support.releases import Release

pytestmark = pytest.mark.needs("cross", "engine tools")

ARCHIVE = {"url": "https://files.example/acl.tar.gz", "sha256": "a" * 64}
"""It is never fetched. `lock` would look up the tag of Paddle Lite's default source."""
ARM = {"edgeprov_board": "rk3399", "edgeprov_build_release": "controller"}
BOARDS = {
    "acl": ARM | {"edgeprov_engines": ["acl"]},
    "prebuilt": ARM | {"edgeprov_engines": ["acl"], "edgeprov_acl_prebuilt": ARCHIVE},
    "tflite": ARM | {"edgeprov_engines": ["tflite"]},
    "others": ARM | {"edgeprov_engines": ["tengine", "tengine_lite"]},
    "paddle": ARM | {"edgeprov_engines": ["paddle_lite"], "edgeprov_paddle_lite_sources": ARCHIVE},
    "npu": ARM | {"edgeprov_board": "rk3588", "edgeprov_engines": ["rknn"]},
    "armnn": ARM | {"edgeprov_engines": ["armnn"]},
}


@pytest.fixture
def old_lab(cold_lab, tmp_path):
    cold_lab.write_hosts(BOARDS)
    with Release.unpack("0.2.0", tmp_path).serving(cold_lab) as old_edgeprov:
        old_edgeprov("lock", "--offline")
    return cold_lab


def differences(lab, name, **changes):
    board = board_of(lab.inventory, name, **BOARDS[name] | changes)
    return " ".join(lockfile_check.compare(board.lock, board, board.assumed_abi).differences)


def test_a_new_recipe_needs_no_new_lock_and_a_new_input_does(old_lab):
    lab, file = old_lab, old_lab.folder / lockfile.NAME
    run = lab.edgeprov("plan", "--offline", "--locked", "--json")
    assert {board["name"]: board["error"] for board in run.report["boards"]} == dict.fromkeys(
        BOARDS
    )
    notes = {board["name"]: " ".join(board["notes"]) for board in run.report["boards"]}
    assert "is from another release of edgeprov, with other recipes for: " in notes["tflite"]
    assert lab.edgeprov("lock", "--offline", "--check").status == 0

    (patch := lab.folder / "fix.patch").write_text("--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n")
    assert "patches" in differences(lab, "tflite", edgeprov_tflite_patches=str(patch))
    assert "-DX=1" in differences(lab, "tflite", edgeprov_tflite_build_flags="-DX=1")
    assert "toolchain" in differences(lab, "tflite", edgeprov_build_release="bullseye")
    other = ARCHIVE | {"sha256": "b" * 64}
    assert "sources" in differences(lab, "prebuilt", edgeprov_acl_prebuilt=other)
    assert "sources" in differences(lab, "tflite", edgeprov_models={"resnet18": {"weights": other}})
    lab.write_hosts(
        BOARDS | {"tflite": BOARDS["tflite"] | {"edgeprov_tflite_build_flags": "-DX=1"}}
    )
    assert lab.edgeprov("lock", "--offline", "--check").status == 1

    # This release's own lock pins every setting again.
    lab.write_hosts(BOARDS)
    assert lab.edgeprov("lock", "--offline").status == 0
    assert all(board["edgeprov"] for board in json.loads(file.read_text())["boards"].values())
    mean = {"resnet18": {"input": {"mean": [1, 2, 3]}}}
    assert "the recipe differs" in differences(lab, "tflite", edgeprov_models=mean)
