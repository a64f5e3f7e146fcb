"""The proof can fail. Each fault is named, and the earlier generation stays live."""

import shutil
import struct

import pytest

from edgeprov.models.declaration import built_in
from edgeprov.util.hashing import file_sha256
from support import drivers, models
from support.lab import GPU_NODE, board_of, default_builds
from support.systems import reached_by

pytestmark = pytest.mark.direct

NEW_SETTINGS = {"edgeprov_gpu_governor": "powersave", "edgeprov_env": {"TRIAL": "yes"}}


@pytest.fixture
def refused(live_lab):
    """Asks for a new generation, expects a failure, and checks that the board is as it was."""
    live = live_lab.live

    def provision(*causes, **variables):
        live_lab.write(**NEW_SETTINGS | variables)
        board = live_lab.provision().failed(*causes)
        assert board["generation"] == live_lab.live == live
        assert live_lab.governor == "performance"
        generations = live_lab.root / "opt/edgeprov/generations"
        assert [generation.name for generation in generations.iterdir()] == [live]
        assert live_lab.ssh('echo "${TRIAL-unset}"') == "unset\n"
        return board

    return provision


def replace_build(lab, name, change):
    """As if the build had gone wrong: the cache and the board both take the result as sound."""
    folder, build = lab.unpack(name), lab.build(name)
    change(folder)
    lab.cache.store(build, folder, lab.cache.get(build).metadata.provenance)
    shutil.rmtree(lab.root / "opt/edgeprov/store" / build.key)


def stand_in_for_the_runner(lab, script):
    replace_build(lab, "acl-smoke", lambda folder: (folder / "acl-smoke").write_text(script))


def recite_the_answer(lab):
    scores = board_of(**lab.model).model("light").references(lab.cache)[0].values
    lines = ["layers_on_cpu 0", "layers_on_gpu 30", "first_run_ms 9", "steady_ms 1 1"]
    lines += ["inferences 3", "unchanged 0", "output float32 4 0 0"]
    lines += [f"data {struct.pack('4f', *scores).hex()}"]
    stand_in_for_the_runner(lab, "#!/bin/sh\n" + "".join(f"echo smoke: {x}\n" for x in lines))


def test_the_driver_is_gone(live_lab, refused):
    (live_lab.root / "etc/OpenCL/vendors/pocl.icd").unlink()
    refused("no OpenCL driver", "libmali-midgard-t86x", "edgeprov_opencl_driver")


def test_the_driver_is_there_but_does_not_load(live_lab, refused):
    library = live_lab.ssh("ls /usr/lib/*/libm.so.6 /usr/lib64/libm.so.6 2>&- | head -n 1")
    (live_lab.root / "etc/OpenCL/vendors/pocl.icd").write_text(library)
    board = refused("the OpenCL driver offers no platform", "stays live")
    assert board["smoke"][0]["verdict"] == "failed"


def test_the_weights_are_corrupt(live_lab, refused):
    def corrupt(folder):
        with (folder / "weights.bin").open("r+b") as weights:
            weights.write(bytes(64))

    replace_build(live_lab, "acl-model", corrupt)
    [smoke] = refused("The answer is wrong", "differ from the reference")["smoke"]
    assert smoke["verdict"] == "failed"
    assert smoke["kernels"] > 0


def test_the_weights_are_corrupt_at_their_source(live_lab, refused):
    [model] = [build for build in default_builds() if build.name == "model"]
    (live_lab.cache.root / f"builds/{model.key}.json").unlink()
    (weights := live_lab.folder / "weights.safetensors").write_text("damaged")
    source = {"file": str(weights), "sha256": built_in()["resnet18"].weights[0].sha256}
    refused(
        f"The file's sha256 is {file_sha256(weights)}, not the declared",
        edgeprov_models={"resnet18": {"weights": source}},
    )


def test_the_right_answer_with_no_kernel_is_unproven(live_lab, refused):
    recite_the_answer(live_lab)
    [smoke] = refused("the witness saw 0 OpenCL kernels")["smoke"]
    assert (smoke["verdict"], smoke["top1"], smoke["device"]) == ("unproven", 2, None)


def test_an_inventory_may_accept_unproven_and_is_still_told(live_lab):
    recite_the_answer(live_lab)
    live_lab.write(edgeprov_accept_unproven=True)
    run = live_lab.provision()
    assert (run.status, run.board["smoke"][0]["verdict"]) == (0, "unproven")
    live_lab.write()
    live_lab.provision().failed("unproven")


def test_a_cpu_device_where_a_gpu_is_expected(live_lab, refused):
    virtual = live_lab.virtual()
    as_if_real = reached_by(virtual, virtual.server_command()) | {
        "edgeprov_virtual": False,
        "edgeprov_arch": board_of(edgeprov_virtual=True).assumed_abi.arch,
    }
    [smoke] = refused("a CPU-type OpenCL device, and a Mali GPU is expected", **as_if_real)["smoke"]
    assert (smoke["verdict"], smoke["top1"]) == ("failed", 2)


@pytest.mark.ansible
def test_a_failed_repair_does_not_pass_the_next_run(live_lab):
    """And what the program prints stays text, even if it is a template or not UTF-8."""
    stand_in_for_the_runner(live_lab, "#!/bin/sh\nprintf '{{ 6 * 7 }} \\377' >&2\nexit 3\n")
    for _ in range(2):
        live_lab.provision().failed("status 3: {{ 6 * 7 }} \ufffd")


def test_a_hung_program_is_stopped(live_lab, refused):
    stand_in_for_the_runner(live_lab, "#!/bin/sh\nexec sleep 600\n")
    refused(
        "timed out. If the board is slow, raise edgeprov_smoke_timeout", edgeprov_smoke_timeout=1
    )


def test_a_governor_that_the_kernel_refuses(live_lab, refused):
    (live_lab.root / GPU_NODE / "governor").chmod(0o444)
    refused("reads 'performance' after 'powersave' was written", "it offers: userspace")


def test_a_new_driver_is_proved_again(live_lab):
    [first] = live_lab.provision().passed()["smoke"]
    with (live_lab.root / "var/lib/virtual-board/driver.so").open("ab") as driver:
        driver.write(b"a newer build")
    run = live_lab.provision("--check")
    assert run.board["changes"] == ["run the smoke test of acl"]
    assert (first["verdict"], run.board["smoke"]) == ("passed", [])


@pytest.mark.parametrize("sabotage", drivers.SABOTAGES)
def test_no_sabotaged_driver_passes(lab, tmp_path, sabotage):
    drivers.install(lab.root, sabotage=sabotage)
    lab.write(**models.light(tmp_path), edgeprov_smoke_runs=10)
    [smoke] = lab.provision().failed("Nothing went live")["smoke"]
    assert smoke["kernels_per_inference"] >= 2  # The witness alone would not have noticed.
    assert (
        "The answer is wrong" in smoke["cause"] or "the output stayed the same" in smoke["cause"]
    ), smoke


def test_a_right_image_output_passes_in_both_layouts(lab, tmp_path):
    own = models.declare_image_model(tmp_path)
    for layout in ("nhwc", "nchw"):
        lab.write(
            edgeprov_models={"own": own}, edgeprov_acl_model="own", edgeprov_acl_layout=layout
        )
        [smoke] = lab.provision().board["smoke"]
        assert smoke["verdict"] == "passed", smoke
