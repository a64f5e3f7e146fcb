"""`provision --reboot`."""

import shutil

import pytest

from support import systems

pytestmark = pytest.mark.direct


@pytest.mark.parametrize("system", ["bash", "busybox"])
def test_a_board_is_proved_again_after_a_reboot(lab, system):
    host = systems.busybox(lab.virtual()) if system == "busybox" else {}
    lab.write(**host, edgeprov_gpu_mhz=600)
    boot = lab.root / "proc/sys/kernel/random/boot_id"
    before, run = boot.read_text(), lab.provision("--reboot")
    assert (run.status, run.board["smoke"][0]["verdict"]) == (0, "passed"), run.stdout
    assert run.stderr.partition("rebooting")[2].count("running the smoke test") == 1
    assert (boot.read_text() != before, lab.governor) == (True, "performance")
    [gpu] = run.board["governors"]
    assert {gpu[name] for name in ("frequency_hz", "floor_hz", "limit_hz")} == {600_000_000}


@pytest.mark.ansible
def test_what_a_reboot_loses_is_named_and_not_repaired(lab):
    lab.write(edgeprov_reboot_timeout=3)
    vendors = lab.root / "etc/init.d/S99zvendor"
    vendors.write_text("#!/bin/sh\necho powersave >/sys/class/devfreq/ff9a0000.gpu/governor\n")
    vendors.chmod(0o755)
    lab.provision("--reboot").failed("After the reboot: The GPU governor", "is powersave")
    assert lab.governor == "powersave"

    shutil.copy(shutil.which("true"), lab.root / "sbin/reboot")
    board = lab.provision("--reboot").board
    assert (board["status"], "had not come back" in board["error"]) == ("unreachable", True)
