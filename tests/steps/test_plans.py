"""`plan` says what `provision` then does."""

import json
import subprocess

from support import apps
from support.lab import VIRTUAL
from support.models import light


def builds_of(run):
    return {(build["cached"], build["needed"]) for build in run.report["builds"]}


def test_a_cached_build_that_no_trusted_key_has_signed_must_be_built(lab, tmp_path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"])
    for file in lab.cache.root.glob("builds/*.json"):
        file.write_text(json.dumps(json.loads(file.read_text()) | {"signers": [""]}))
    assert builds_of(lab.edgeprov("plan", "--json")) == {(True, False)}
    trusting = {"edgeprov_trusted_keys": (tmp_path / "key.pub").read_text().strip()}
    lab.write_hosts({"board": VIRTUAL | light(lab.folder) | trusting})
    assert builds_of(lab.edgeprov("plan", "--json")) == {(False, True)}
    assert builds_of(lab.edgeprov("plan", "--offline", "--json")) == {(False, True)}


def test_a_cached_build_that_is_damaged_must_be_built(lab):
    [archive] = lab.cache.root.glob("builds/acl-smoke-*.tar.gz")
    archive.write_bytes(b"damaged")
    builds = lab.edgeprov("plan", "--json").report["builds"]
    assert [build["archive"] for build in builds if build["needed"]] == [str(archive)]


def test_the_offline_plan_has_the_driver_the_clocks_the_apps_and_the_system_files(lab):
    variables = {
        "edgeprov_opencl_driver": {"package": "mesa-opencl-icd"},
        "edgeprov_gpu_mhz": 600,
    }
    lab.write_hosts({"board": VIRTUAL | variables | apps.write(lab)})
    assert set(lab.edgeprov("plan", "--offline", "--json").board["changes"]) > {
        "install the OpenCL driver mesa-opencl-icd",
        "install the app sorter",
        "set the GPU governor to performance",
        "set the GPU clock to 600 MHz",
        "run the smoke test of acl",
        "switch to a new generation in /opt/edgeprov",
        "write /etc/profile.d/edgeprov.sh",
        "write /etc/environment",
        "write /etc/systemd/system/edgeprov.service",
        "start the service sorter",
    }


def test_an_app_is_checked_and_goes_live_although_one_engine_fails_its_test(lab, provision):
    provision()
    variables = light(lab.folder) | {"edgeprov_engines": ["acl", "armnn"]}
    lab.write(**variables, **apps.write(lab, service=None), edgeprov_armnn_model="light")
    board = lab.provision().failed("armnn")
    assert [(app["name"], app["check"]) for app in board["apps"]] == [("sorter", "passed")]
    assert lab.on_board("$EDGEPROV_ROOT/apps/sorter/sorter check") == "checking 1\n"
