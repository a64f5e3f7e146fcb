"""A board that the probe shows to be too old is refused before any download or build."""

import subprocess

import pytest

from edgeprov.plan.planner import offline_plan
from edgeprov.steps.access import checks, probing
from edgeprov.steps.session import BoardSession
from edgeprov.steps.state import State
from edgeprov.transport.shell import Shell
from edgeprov.util.errors import EdgeprovError
from support.lab import VIRTUAL, board_of, snapshot


def refusal(lab, command, **variables):
    lab.write_hosts({"board": VIRTUAL | variables})
    before = [snapshot(folder) for folder in (lab.root / "opt", lab.cache.root / "builds")]
    run = lab.edgeprov(command, "--json")
    assert [snapshot(folder) for folder in (lab.root / "opt", lab.cache.root / "builds")] == before
    return run.failed()["error"]


def test_a_release_whose_cmake_cannot_build_the_engine(lab):
    (lab.root / "etc/os-release").unlink()
    (lab.root / "etc/os-release").write_text("VERSION_CODENAME=buster\n")
    for command in ("plan", "provision"):
        assert "tflite: The engine is built with CMake 3.16" in refusal(
            lab, command, edgeprov_engines="tflite"
        )


def test_a_cpu_that_lacks_the_builds_instructions(lab):
    (lab.root / "proc/cpuinfo").unlink()
    (lab.root / "proc/cpuinfo").write_text("processor\t: 0\nFeatures\t: fp asimd crc32 cpuid\n")

    def execute(command, data, *_):
        done = subprocess.run([*lab.login, command], input=data.read_all(), capture_output=True)
        return done.returncode, done.stdout, done.stderr

    # The chroot is not Arm, so a whole run would refuse this value for that reason.
    board = board_of(edgeprov_engines="acl", edgeprov_acl_arch="arm64-v8.2-a")
    session = BoardSession(board, Shell(execute), lab.cache, State.of(board))
    plan = offline_plan(board).with_facts(probing.probe_any(session))
    with pytest.raises(EdgeprovError, match=r"edgeprov_acl_arch: .* lacks atomics, asimdhp"):
        checks.require_possible_settings(plan)
