"""Both Tengines and Paddle Lite from source to verdict, on an arm64 virtual board.

The sources are stand-ins. The compilers, CMake, protobuf, opt, OpenCL and the witness are real.
"""

import os
import re

import pytest

from edgeprov.builds.cache import Cache
from edgeprov.platforms import prerequisites
from edgeprov.steps import controller
from support import standins
from support.lab import VIRTUAL, Lab, board_of
from support.models import declare, network

pytestmark = pytest.mark.needs("chroot", "cross", "engine tools", "qemu")

ENGINES = ["tengine", "tengine_lite", "paddle_lite"]
ARM64 = {"edgeprov_arch": "arm64"}


class EngineLab(Lab):
    def ask_for(self, **variables):
        self.write(**self.variables | variables)
        return self.provision()

    def reset(self):
        self.write(**self.variables)
        if self.live_generation != self.first.board["generation"]:
            self.provision()

    @property
    def live_generation(self):
        return (self.virtual(**ARM64).root / "opt/edgeprov/current").readlink().name

    def on_board(self, command):
        return self.ssh(command, ssh_args=self.virtual(**ARM64).ssh_args)


@pytest.fixture(scope="module")
def lab(tmp_path_factory, warm_cache):
    """One board for all these tests, since it is emulated. Each asks for all that it needs."""
    folder = tmp_path_factory.mktemp("engines")
    lab = EngineLab(folder / "lab", Cache(folder / "cache"), direct=True)
    lab.borrow_builds(warm_cache)
    lab.variables = standins.variables(folder / "sources") | ARM64
    lab.variables |= {
        "edgeprov_engines": ENGINES,
        "edgeprov_tengine_cores": min(os.sched_getaffinity(0)),
        "edgeprov_tengine_repeat_count": 4,
    }
    prerequisites.install(controller.missing_packages([board_of(**VIRTUAL | lab.variables)]))
    lab.first = lab.ask_for()
    yield lab
    lab.remove_boards()


def by_engine(run):
    return {smoke["engine"]: smoke for smoke in run.board["smoke"]}


def test_all_three_go_live_each_with_its_own_compute_library(lab):
    assert lab.first.status == 0, lab.first.stdout + lab.first.stderr
    classic, lite, paddle = map(by_engine(lab.first).get, ENGINES)
    assert [smoke["verdict"] for smoke in (classic, lite, paddle)] == ["passed"] * 3
    assert classic["on_cpu"] == {"Concat": 1, "DetectionOutput": 1, "Permute": 2}
    # The stand-in gives this class only if the photograph reached it.
    assert (paddle["top1"], paddle["model"], paddle["on_cpu"]) == (285, "classifier", {})


def test_a_second_run_changes_nothing_and_shows_both_latencies(lab):
    lab.reset()
    table = lab.edgeprov("provision").stdout
    assert re.search(r"unchanged +tengine +passed .* dog, car, bicycle +\d+ ms +\d+ ms", table)
    assert (
        "tengine runs these operators on the CPU: Concat, DetectionOutput, Permute (2 times)"
        in table
    )
    assert "Nothing was built and nothing was changed." in table


@pytest.mark.slow
def test_off_means_unset_and_another_compute_library_on_the_path_is_not_taken(lab):
    lab.reset()
    show = 'echo "$GPU_CONCAT ${ACL_FP16-unset} ${ACL_NHWC-unset}"'
    assert lab.on_board(show) == "0 1 1\n"
    lab.on_board("mkdir -p /opt/decoy && cd /opt/decoy && touch libarm_compute{,_core}.so")
    run = lab.ask_for(
        edgeprov_tengine_acl_fp16=False, edgeprov_env={"LD_LIBRARY_PATH": "/opt/decoy"}
    )
    assert run.status == 0, run.stdout
    assert lab.on_board(show) == "0 unset 1\n"


@pytest.mark.parametrize(
    ("fault", "causes"),
    [
        ("cpu", ["acl_opencl cannot be found", "Create ACL for Op", "OpenCL back end is invalid"]),
        pytest.param("crash", ["signal 6", "signal 6", "signal 6"], marks=pytest.mark.slow),
        pytest.param(
            "wrong",
            ["no dog or car", "no dog", "the top class is 620, not 285"],
            marks=pytest.mark.slow,
        ),
    ],
)
def test_no_fault_passes(lab, fault, causes):
    live = lab.live_generation
    run = lab.ask_for(edgeprov_env={"STANDIN_FAULT": fault})
    run.failed("stays live")
    for engine, cause in zip(ENGINES, causes, strict=True):
        assert by_engine(run)[engine]["verdict"] == "failed"
        assert cause in by_engine(run)[engine]["cause"]
    assert lab.live_generation == live


def test_a_source_that_is_not_there_holds_back_its_engine_alone_before_any_build(lab):
    absent = {"git": str(lab.folder / "absent.git"), "tag": "v1"}
    run = lab.ask_for(
        edgeprov_tengine_sources=absent,
        edgeprov_paddle_lite_with_extra=False,
        edgeprov_paddle_lite_precision="FP16",
        edgeprov_paddle_lite_tuning="rapid",
        edgeprov_paddle_lite_kernel_cache='/opt/it\'s "$HOME"',
    )
    board = run.failed("absent.git at v1", "set edgeprov_tengine_sources to {file: PATH")
    *_, live, advice = board["error"].splitlines()
    assert live.endswith("is live, and tengine_lite, paddle_lite passed.")
    assert advice.endswith("`edgeprov_engines: [tengine_lite, paddle_lite]`.")
    assert run.stderr.index("tengine has failed") < run.stderr.index(": building, with its log")
    assert by_engine(run)["paddle_lite"]["verdict"] == "passed"
    assert board["generation"] != lab.first.board["generation"]
    smoke = board["smoke_commands"]["paddle_lite"]
    said = lab.on_board(f"cd /opt/edgeprov/current && ls tengine/bin && {smoke} 2>&1")
    assert said.startswith("MSSD\n")
    assert """precision=2 tune=1 cache=/opt/it's "$HOME\"""" in said


@pytest.mark.slow
def test_tengine_lites_own_back_end_needs_no_compute_library_and_is_measured(
    cold_lab, warm_cache, tmp_path
):
    cold_lab.borrow_builds(warm_cache)
    variables = standins.variables(tmp_path / "sources")
    del variables["edgeprov_tengine_lite_acl_sources"]
    variables |= {"edgeprov_engines": ["acl", "tengine_lite"]}
    cold_lab.write(**variables, edgeprov_tengine_lite_backend="OpenCL")
    run = cold_lab.provision()
    assert run.status == 0, run.stdout + run.stderr
    assert [(s["verdict"], s["kernels"] > 0) for s in run.board["smoke"]] == [("passed", True)] * 2
    assert not any("20.05" in build["title"] for build in run.report["builds"])

    only_it = ("--engine", "tengine_lite", "--json")
    board = cold_lab.edgeprov("bench", "--runs", "5", "--warmup", "1", *only_it).board
    rounds = {each["target"]: len(each["latency"]["rounds_ms"]) for each in board["measurements"]}
    assert rounds == {"accelerator": 5, "cpu": 5}
    [found] = cold_lab.edgeprov("tune", *only_it).board["tunings"]
    assert (len(found["candidates"]), found["inputs"]) == (2, 8)


def test_a_tensor_too_large_for_the_device_is_refused_before_the_model_is_sent(lab, tmp_path):
    wide = declare(tmp_path, network(shape=(1, 3, 2, 512), channels=1024))
    models = lab.variables["edgeprov_models"] | {"wide": wide}
    run = lab.ask_for(edgeprov_models=models, edgeprov_paddle_lite_model="wide")
    run.failed("tensor 'step0' needs an Image2D of 131072x2, and this device allows ")
    assert "sending wide" not in run.stderr
