import pytest

from support.machine import flavours
from support.machine.lab import guest_lab


@pytest.fixture
def small_lab(tmp_path):
    """A lab whose board is a new, running guest with BusyBox init."""
    with guest_lab(tmp_path, flavours.SMALL) as lab:
        lab.guest.start()
        yield lab


@pytest.fixture
def systemd_lab(tmp_path):
    """A lab whose board is a new, running guest with systemd."""
    with guest_lab(tmp_path, flavours.SYSTEMD) as lab:
        lab.guest.start()
        yield lab
