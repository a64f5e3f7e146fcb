"""An app's service and a fixed clock, under a real init and a real devfreq device."""

import pytest

from support import apps
from support.machine.lab import GPU_NODE

pytestmark = pytest.mark.needs("machine")

SETTINGS = {"edgeprov_gpu_mhz": 600, "edgeprov_env": {"GREETING": "good day"}}
RECORD = 'echo "$(id -un) $GREETING" >"$HOME/seen"'
CLOCK = f"cd {GPU_NODE} && cat min_freq max_freq cur_freq"


@pytest.mark.parametrize(
    "which", ["systemd_lab", pytest.param("small_lab", marks=pytest.mark.slow)]
)
def test_a_service_and_a_fixed_clock_follow_a_reboot_a_crash_and_remove(request, which):
    lab = request.getfixturevalue(which)
    guest = lab.guest
    lab.write(**SETTINGS, **apps.write(lab, on_start=RECORD))
    good = lab.provision("--reboot").passed()["generation"]
    apps.wait_until(lambda: guest.ssh("tail -n 1 events") == "1 started\n")
    assert guest.ssh("cat seen") == "tester good day\n"
    assert (lab.governor, guest.ssh(CLOCK).split()) == ("performance", ["600000000"] * 3)
    if which == "systemd_lab":
        assert guest.ssh("systemctl is-active edgeprov-app@sorter") == "active\n"

    lab.write(**SETTINGS, **apps.write(lab, version=2, on_start=apps.CRASH))
    lab.provision().failed("exited with status 7", "no camera", f"Generation {good} is live again")
    assert (lab.live, guest.ssh("tail -n 1 events")) == (good, "1 started\n")

    assert lab.edgeprov("remove", "--limit", "all").status == 0
    assert guest.ssh("tail -n 1 events") == "1 stopped\n"
    assert guest.ssh(CLOCK).split()[:2] == ["200000000", "800000000"]
    assert not guest.ssh("{ ls -R /etc; ls /run; } 2>/dev/null | grep edgeprov || true")
