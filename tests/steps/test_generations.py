"""`generations`, `rollback` and `gc`."""

import os
import re
import shutil
import time

import pytest

from support import apps
from support.models import light


@pytest.fixture
def upgrade(lab):
    """Provisions one more generation, with a model and an environment of its own."""
    (lab.root / "etc/pam.d").mkdir()
    (lab.root / "etc/pam.d/sshd").write_text("session required pam_env.so\n")

    def provision(number, **variables):
        lab.write(**light(lab.folder, number), edgeprov_env={"AGE": number}, **variables)
        assert lab.provision().status == 0
        return lab.live

    return provision


def test_rollback_brings_back_files_governors_and_environment(lab, upgrade):
    def roll_back(*flags):
        return lab.edgeprov("rollback", "--board", "board", "--json", *flags)

    first = upgrade(1)
    second = upgrade(2, edgeprov_gpu_governor="powersave", edgeprov_cpu_governor="performance")
    assert lab.edgeprov("rollback").status == 2
    assert f"from generation {second} to {first}" in roll_back("--check").board["changes"][-1]
    assert lab.live == second

    builds = (lab.cache.root / "builds").rename(lab.cache.root / "away")
    board = roll_back().board
    assert (board["generation"], board["smoke"][0]["top1"]) == (first, 1)
    assert (lab.live, lab.governor, lab.on_board("echo $AGE")) == (first, "performance", "1\n")
    cpu = lab.root / "sys/devices/system/cpu/cpufreq/policy0/scaling_governor"
    assert cpu.read_text() == "ondemand\n"
    assert "AGE='1'" in (lab.root / "etc/environment").read_text()
    roll_back().failed(f"Generation {first} is the board's first")
    builds.rename(lab.cache.root / "builds")
    lab.write(**light(lab.folder, 1), edgeprov_env={"AGE": 1})
    assert lab.edgeprov("status").status == 0

    upgrade(2)
    (lab.root / f"opt/edgeprov/generations/{first}/acl-model/weights.bin").write_text("edited")
    roll_back().failed("The previous generation's store/acl-model-", "is damaged")


def test_gc_keeps_the_live_generation_and_the_one_before(lab, upgrade):
    prefix = lab.root / "opt/edgeprov"
    first, second, third = map(upgrade, (1, 2, 3))
    (prefix / "store/.acl-0123456789abcdef.edgeprov-new").mkdir()
    dry = lab.edgeprov("gc", "--board", "board", "--check", "--json")
    assert len(dry.board["changes"]) == 3
    assert (prefix / "generations" / first).exists()

    run = lab.edgeprov("gc", "--board", "board", "--json")
    assert (run.board["changes"], run.report["cache"]) == (dry.board["changes"], None)
    assert run.board["freed_bytes"] > 0
    assert {path.name for path in (prefix / "generations").iterdir()} == {second, third}
    assert len(list(prefix.glob("store/acl-model-*"))) == 2
    assert lab.edgeprov("status").status == 0
    assert lab.edgeprov("rollback", "--limit", "all").status == 0
    lab.edgeprov("rollback", "--limit", "all", "--json").failed(f"{first}, has been deleted")

    (prefix / "current/.links").unlink()
    lab.edgeprov("gc", "--board", "board", "--json").failed(
        "The board's live generation is damaged"
    )
    assert (prefix / "generations" / third).exists()


def test_gc_keeps_in_the_cache_what_the_lab_needs_or_anyone_has_used_lately(lab, upgrade):
    root = lab.cache.root
    shutil.rmtree(root)
    for number in (1, 2, 3):
        upgrade(number)
        if number == 1:
            unused = list(root.glob("builds/*model-*")) + list(root.glob("logs/*model-*"))
    needed = {build["key"] for build in lab.edgeprov("plan", "--json").report["builds"]}
    for path in unused:
        os.utime(path, (long_ago := time.time() - 31 * 24 * 3600, long_ago))

    def keys():
        return {path.name.partition(".")[0] for path in (root / "builds").glob("*.json")}

    before = keys()
    assert lab.edgeprov("gc", "--offline", "--check", "--json").report["cache"]["freed_bytes"] > 0
    assert keys() == before
    assert lab.edgeprov("gc", "--offline").status == 0
    assert before - keys() == {path.name.partition(".")[0] for path in unused}
    assert lab.edgeprov("gc", "--days", "0").status == 0
    assert (keys(), len(list((root / "downloads").iterdir()))) == (needed, 1)
    assert lab.edgeprov("gc", "--days", "soon").status == 2


def test_a_prefix_that_was_deleted_or_copied_by_hand_is_repaired(lab, upgrade):
    prefix, live = lab.root / "opt/edgeprov", upgrade(1)
    shutil.rmtree(prefix)
    (prefix / "current/theirs").mkdir(parents=True)
    lab.provision().failed("did not make them: /opt/edgeprov/current. Move them away")
    (prefix / "current").rename(prefix / "moved")
    assert upgrade(1) == live
    assert lab.edgeprov("remove", "--limit", "all").status == 0
    assert [path.name for path in prefix.glob("*/*")] == ["theirs"]
    assert not list(lab.root.glob("etc/**/*edgeprov*"))


def test_generations_are_listed_and_any_can_be_rolled_back_to(lab, upgrade):
    def roll_back(to):
        return lab.edgeprov("rollback", "--limit", "all", "--json", "--to", to)

    assert lab.edgeprov("generations", "--json").board["generations"] == []
    first, second, third = upgrade(1), upgrade(2, edgeprov_gpu_mhz=600), upgrade(3)
    listed = {
        each["id"]: each for each in lab.edgeprov("generations", "--json").board["generations"]
    }
    assert [listed[name]["live"] for name in (first, second, third)] == [False, False, True]
    assert listed[first]["date"] <= listed[second]["date"] <= listed[third]["date"]
    assert (listed[second]["engines"], listed[second]["variables"]) == ({"acl": ["light"]}, ["AGE"])
    assert listed[second]["changed"][1:] == ["$AGE", "the clocks"]
    row = rf"{second} +previous +20\d\d-.* acl \(light\), GPU performance, GPU 600 MHz, \$AGE"
    assert re.search(row, lab.edgeprov("generations").stdout)

    assert roll_back(first[:6].upper()).board["generation"] == lab.live == first
    assert not roll_back(first).board["changed"]
    assert roll_back(third).status == 0
    assert lab.on_board("echo $AGE") == "3\n"
    roll_back("0" * 16).failed("No generation has an id that starts with")
    assert (roll_back("").status, roll_back("../x").status, lab.live) == (2, 2, third)


def test_status_names_the_settings_that_differ(lab, upgrade):
    upgrade(1)
    options = {"edgeprov_acl_asserts": True, "edgeprov_acl_fp16": True, "edgeprov_smoke_runs": 3}
    lab.write(**light(lab.folder, 2), **options, edgeprov_env={"AGE": 2, "NEW": "a"})
    drift = lab.edgeprov("status", "--json").board["drift"]
    assert {
        "The model light of acl differs.",
        "The variable AGE has changed.",
        "The variable NEW is not set on the board.",
        "edgeprov_acl_asserts is false on the board, and true in the inventory.",
        "edgeprov_acl_fp16 is false on the board, and true in the inventory.",
        "edgeprov_smoke_runs is 2 on the board, and 3 in the inventory.",
    } < set(drift)
    lab.write(edgeprov_engines=[], edgeprov_env={"AGE": 1})
    drift = lab.edgeprov("status", "--json").board["drift"]
    assert "The engine acl is installed, and the inventory does not list it." in drift


def test_two_versions_of_an_app_can_be_told_apart(lab):
    expected = {}
    for version, check, changed in (
        (1, "true", []),
        (2, "true", ["the app sorter"]),
        (2, "echo", ["the settings of sorter"]),
    ):
        lab.write(edgeprov_engines=[], **apps.write(lab, version, service=None, check=check))
        expected[lab.provision().board["generation"]] = changed
    listed = lab.edgeprov("generations", "--json").board["generations"]
    assert {each["id"]: each["changed"] for each in listed} == expected


def test_the_report_shows_the_live_proof_of_a_board_that_awaits_its_update(lab, upgrade):
    def verdicts():
        assert lab.edgeprov("report").status == 0
        return (lab.folder / "results/report.html").read_text().partition('id="verdicts"')[2]

    upgrade(1)
    lab.write(**light(lab.folder, 2))
    page = verdicts()
    assert ("tag passed" in page, "in the live generation" in page) == (True, True)
    (lab.root / "opt/edgeprov/current/acl-model/weights.bin").write_text("damaged")
    page = verdicts()
    assert ("tag passed" in page, "no valid proof" in page) == (False, True)
