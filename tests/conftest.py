import os
import shutil

import pytest
from hypothesis import settings

from edgeprov.builds.cache import Cache
from support import packages
from support.lab import RESNET_TOP1, Lab

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

FAST_FOLDERS = ("unit", "steps")


def pytest_sessionstart(session):
    for name in [name for name in os.environ if name.startswith("ANSIBLE_")]:
        del os.environ[name]
    # pytest imports readline, which sets COLUMNS for child processes. Tables would then wrap.
    os.environ.pop("COLUMNS", None)
    os.unsetenv("COLUMNS")


def pytest_itemcollected(item):
    if item.path.parent.name in FAST_FOLDERS and not item.get_closest_marker("slow"):
        item.add_marker(pytest.mark.fast)


def pytest_collection_finish(session):
    if not session.config.option.collectonly:
        packages.install_for(session.items)


@pytest.fixture(scope="session")
def warm_cache(tmp_path_factory):
    """The user's own cache, with the real builds. On a new machine, making them takes minutes."""
    cache = Cache.default()
    lab = Lab(tmp_path_factory.mktemp("warm"), cache)
    lab.write()
    lab.provision().passed(RESNET_TOP1)
    shutil.rmtree(lab.virtual().folder)
    return cache


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache")


@pytest.fixture
def cold_lab(request, tmp_path, cache):
    """A lab with one virtual rk3399, and an empty cache."""
    marks = {mark.name for mark in request.node.iter_markers()}
    lab = Lab(tmp_path / "lab", cache, direct="direct" in marks and "ansible" not in marks)
    lab.write()
    return lab


@pytest.fixture
def lab(cold_lab, warm_cache):
    """The same lab, whose cache has links to the real builds."""
    cold_lab.borrow_builds(warm_cache)
    yield cold_lab
    cold_lab.remove_boards()
