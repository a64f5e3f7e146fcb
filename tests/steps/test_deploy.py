"""The deployment: a generation goes live whole, or the board stays as it was."""

import pytest

from support import systems
from support.lab import snapshot, tree
from support.models import light


def test_the_first_run_goes_live_and_the_second_changes_nothing(lab, provision):
    board = provision()
    assert (board["changed"], board["generation"], lab.governor) == (True, lab.live, "performance")
    assert lab.on_board("echo $EDGEPROV_ROOT") == "/opt/edgeprov/current\n"
    before = snapshot(lab.root)
    assert provision() == board | {"changed": False, "changes": [], "drift": []}
    assert snapshot(lab.root) == before


def test_a_dry_run_changes_nothing(lab):
    before = tree(lab.root)
    assert "install Compute Library" in " ".join(lab.provision("--check").board["changes"])
    assert tree(lab.root) == before


@pytest.mark.parametrize("step", ["smoke test", "switch"])
def test_a_failure_leaves_the_earlier_generation_and_its_governor(lab, provision, step):
    live = provision()["generation"]
    environment, cause = {"STANDIN_FAULT": "1"}, "The smoke program ended with status 3"
    if step == "switch":
        environment, cause = {"NEW": "1"}, "The step 'switch' failed on the board: no space"
        systems.wrap(lab.root, "ln", "case $2 in generations/*) echo no space >&2; exit 1 ;; esac")
    lab.write(**light(lab.folder, 1), edgeprov_gpu_governor="powersave", edgeprov_env=environment)
    lab.provision().failed(cause, f"Generation {live} stays live")
    assert (lab.live, lab.governor) == (live, "performance")


def test_without_engines_only_the_governors_and_the_environment_are_set(lab):
    lab.write(edgeprov_engines=[], edgeprov_env={"SITE": "lab"})
    run = lab.provision()
    assert (run.status, run.report["builds"], run.board["smoke"]) == (0, [], [])
    assert (lab.governor, lab.on_board("echo $SITE")) == ("performance", "lab\n")
    assert not list(lab.root.glob("opt/edgeprov/store/*"))
    assert not lab.provision().board["changed"]


def test_a_switch_that_fails_after_its_rename_is_reported_as_live(lab, provision):
    earlier = provision()["generation"]
    systems.wrap(lab.root, "rmdir", "case $1 in .current*) echo no space >&2; exit 1 ;; esac")
    lab.write(**light(lab.folder, 2), edgeprov_gpu_governor="powersave")
    board = lab.provision().failed("is live. Run `edgeprov provision` again to finish.")
    assert board["generation"] == lab.live != earlier
    assert lab.governor == "powersave"


def test_a_dry_run_of_smoke_names_the_tests_and_runs_none(lab, provision):
    provision()
    before = tree(lab.root)
    board = lab.edgeprov("smoke", "--dry", "--json").board
    assert (board["changes"], board["smoke"]) == (["run the smoke test of acl again"], [])
    assert tree(lab.root) == before
