import shutil

import pytest

from support.lab import REPOSITORY


@pytest.fixture
def tree(tmp_path):
    """A copy of the stand-in for Compute Library's source."""
    return shutil.copytree(REPOSITORY / "tests/standins/compute_library", tmp_path / "stand-in")
