"""Real reboots of a guest."""

import pytest

from support.machine.lab import GPU_NODE

pytestmark = pytest.mark.needs("machine")

BOOT_ID = "cat /proc/sys/kernel/random/boot_id"
SHOW = 'echo "$EDGEPROV_ROOT $GREETING"'
EXPECTED = "/opt/edgeprov/current good day\n"
SERVICE = """\
[Service]
Type=oneshot
ExecStart=/bin/sh -c 'env >/run/environment-at-boot'
[Install]
WantedBy=ssh.service
[Unit]
Before=ssh.service
"""


def provision_and_reboot(lab):
    guest = lab.guest
    lab.write(edgeprov_env={"GREETING": "good day"})
    boot = guest.ssh(BOOT_ID)
    assert lab.governor == "simple_ondemand"
    lab.provision("--reboot").passed()
    assert guest.ssh(BOOT_ID) != boot
    assert (lab.governor, guest.ssh(f"cat {GPU_NODE}/cur_freq")) == ("performance", "800000000\n")
    assert guest.ssh(SHOW) == EXPECTED
    assert guest.ssh(f"env -i sh -lc '{SHOW}'") == EXPECTED


def test_systemd_brings_back_the_governor_and_the_environment(systemd_lab):
    guest = systemd_lab.guest
    guest.ssh("sudo tee /etc/systemd/system/own.service && sudo systemctl enable own", SERVICE)
    provision_and_reboot(systemd_lab)
    assert guest.ssh("systemctl is-active edgeprov") == "active\n"
    of_a_service = guest.ssh("cat /run/environment-at-boot").splitlines()
    assert {"EDGEPROV_ROOT=/opt/edgeprov/current", "GREETING=good day"} <= set(of_a_service)


@pytest.mark.slow
def test_busybox_init_brings_back_the_governor_and_the_environment(small_lab):
    provision_and_reboot(small_lab)
