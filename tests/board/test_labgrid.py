"""Holding a board's place, with a real labgrid coordinator. tests/machine cycles the power."""

import signal
import subprocess
from types import SimpleNamespace

import pytest

from edgeprov.transport import power
from edgeprov.util import lock_owner
from edgeprov.util.errors import EdgeprovError
from support import apps, labgrid
from support.lab import SCRIPTS

pytestmark = pytest.mark.direct

BARE = {"edgeprov_engines": [], "edgeprov_labgrid_place": labgrid.PLACE, "edgeprov_busy_timeout": 0}


@pytest.fixture
def coordinator(cold_lab, tmp_path):
    with labgrid.Switch() as switch, labgrid.running(tmp_path, switch) as found:
        cold_lab.env |= found.env
        cold_lab.write(**BARE)
        yield found
    cold_lab.remove_boards()
    assert not switch.events


def test_a_place_is_never_taken_and_always_given_back(cold_lab, coordinator):
    lab = cold_lab
    coordinator.client("acquire", user="colleague")
    lab.provision().failed("rack-1 is acquired by desk/colleague")
    assert (coordinator.holder, lab.governor) == ("desk/colleague", "simple_ondemand")
    coordinator.client("release", user="colleague")

    lab.write(**BARE, **apps.write(lab, check_status=3))
    lab.provision().failed("ended with status 3")
    assert coordinator.holder == "None"

    coordinator.client("acquire")
    lab.write(**BARE)
    assert lab.provision().status == 0
    assert coordinator.holder == "desk/me"


def test_a_place_that_is_kept_for_a_reservation_is_waited_for(coordinator, monkeypatch):
    for name, value in (coordinator.env | {"LG_STATE": "shell", "LG_INITIAL_STATE": "off"}).items():
        monkeypatch.setenv(name, value)
    coordinator.env |= {"LG_STATE": "", "LG_INITIAL_STATE": ""}
    reserved = coordinator.client("reserve", "--shell", f"name={labgrid.PLACE}", user="colleague")
    token = reserved.strip().partition("=")[2]
    refusal = pytest.raises(EdgeprovError, match="is kept for a reservation")
    with refusal, power.labgrid_place(labgrid.PLACE, timeout_s=0):
        pass

    def cancel(seconds):
        coordinator.client("cancel-reservation", token, user="colleague")

    monkeypatch.setattr(power, "time", SimpleNamespace(monotonic=float, sleep=cancel))
    with power.labgrid_place(labgrid.PLACE, timeout_s=1):
        assert coordinator.holder.startswith("desk/me.edgeprov-")


def test_only_the_place_of_a_killed_run_is_taken_over(cold_lab, coordinator):
    with subprocess.Popen(["sleep", "600"]) as other:
        token = f"{lock_owner.token().partition('-')[0]}-{other.pid}"
        coordinator.client("acquire", user=f"me.edgeprov-{token}")
        try:
            cold_lab.provision().failed(f"is acquired by desk/me.edgeprov-{token}")
        finally:
            other.kill()
    assert cold_lab.provision().status == 0
    assert coordinator.holder == "None"

    cold_lab.write(**BARE | {"edgeprov_labgrid_place": "rack"}, edgeprov_gpu_governor="powersave")
    cold_lab.provision().failed("labgrid has no place 'rack'")


def test_an_interrupted_run_releases_its_place(cold_lab, coordinator):
    lab = cold_lab
    lab.write(**BARE, **apps.write(lab, check="touch ~/checking; sleep 600"))
    command = [SCRIPTS / "edgeprov", "provision"]
    with subprocess.Popen(command, cwd=lab.folder, env=lab.env) as run:
        try:
            apps.wait_until((lab.root / "home/edgeprov/checking").exists, seconds=180)
            assert coordinator.holder.startswith("desk/me.edgeprov-")
        finally:
            run.send_signal(signal.SIGINT)
    assert run.returncode == 130
    apps.wait_until(lambda: coordinator.holder == "None")
