import contextlib

import pytest

from edgeprov.builds.cache import Cache
from support.machine import flavours
from support.machine.guest import Guest
from support.machine.lab import GuestLab


@contextlib.contextmanager
def _running_lab(folder, flavour):
    with Guest(folder / "guest", Cache.default(), flavour) as guest:
        guest.start()
        lab = GuestLab(folder / "lab", Cache(folder / "cache"), guest)
        lab.write()
        yield lab


@pytest.fixture
def small_lab(tmp_path):
    """A lab whose board is a new, running guest with BusyBox init."""
    with _running_lab(tmp_path, flavours.SMALL) as lab:
        yield lab


@pytest.fixture
def systemd_lab(tmp_path):
    """A lab whose board is a new, running guest with systemd."""
    with _running_lab(tmp_path, flavours.SYSTEMD) as lab:
        yield lab
