"""edgeprov_gpu_mhz, and the same for the other clocks."""

import pytest

from support import systems
from support.lab import GPU_NODE, tree

CPU = "sys/devices/system/cpu/cpufreq/policy{}/scaling_"
GPU_RANGE = (200_000_000, 800_000_000)


def limits(lab, stem=f"{GPU_NODE}/"):
    return tuple(int((lab.root / f"{stem}{end}_freq").read_text()) for end in ("min", "max"))


def provision(lab, **variables):
    lab.write(edgeprov_engines=[], **variables)
    return lab.provision()


def test_a_clock_is_fixed_repaired_and_released(lab):
    bare = tree(lab.root)
    board = provision(lab, edgeprov_gpu_mhz=600, edgeprov_cpu_mhz="1200, 1608").board
    assert "change the GPU clock of ff9a0000.gpu from 200-800 MHz to 600 MHz" in board["changes"]
    assert board["notes"] == []  # A fixed clock is not reported as capped.
    assert limits(lab) == (600_000_000, 600_000_000)
    assert [limits(lab, CPU.format(n)) for n in (0, 4)] == [(1_200_000,) * 2, (1_608_000,) * 2]

    (lab.root / GPU_NODE / "max_freq").write_text("800000000\n")
    drift = lab.edgeprov("status", "--json").board["drift"]
    assert drift == ["The GPU clock of ff9a0000.gpu is 600-800 MHz, not 600 MHz."]
    lab.on_board("sh /etc/init.d/S99edgeprov start")
    assert lab.edgeprov("status").status == 0

    assert provision(lab, edgeprov_cpu_mhz=816).status == 0
    assert (limits(lab), limits(lab, CPU.format(4))) == (GPU_RANGE, (816_000, 816_000))
    assert lab.edgeprov("rollback", "--limit", "all").status == 0
    assert limits(lab) == (600_000_000, 600_000_000)
    assert lab.edgeprov("remove", "--limit", "all").status == 0
    assert tree(lab.root) == bare


def test_rollback_releases_a_clock_that_only_the_newer_generation_fixes(lab):
    assert provision(lab).status == provision(lab, edgeprov_gpu_mhz=400).status == 0
    assert lab.edgeprov("rollback", "--limit", "all").status == 0
    assert limits(lab) == GPU_RANGE


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        (
            {"edgeprov_gpu_mhz": 650},
            "run at 650 MHz. Choose one of: 200, 300, 400, 600, 800.",
        ),
        ({"edgeprov_cpu_mhz": 1800}, "The CPU clock of policy0 cannot run at 1800 MHz"),
        ({"edgeprov_cpu_mhz": [408] * 3}, "the board's number of CPU clusters is 2"),
        ({"edgeprov_npu_mhz": 1000}, "This kernel has no node for the NPU clock"),
    ],
)
def test_a_frequency_that_the_board_lacks_is_refused(lab, variables, cause):
    bare = tree(lab.root)
    provision(lab, **variables).failed(f"{next(iter(variables))}: ", cause)
    assert tree(lab.root) == bare


def test_a_limit_that_the_kernel_does_not_keep_fails_and_is_undone(lab):
    systems.wrap(lab.root, "cat", "case $1 in */max_freq) echo 400000000; exit ;; esac")
    provision(lab, edgeprov_gpu_mhz=600).failed("read '600000000 400000000'", "Nothing went live")
    assert (limits(lab), lab.governor) == (GPU_RANGE, "simple_ondemand")
