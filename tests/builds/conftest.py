import shutil

import pytest

from edgeprov.platforms import releases
from edgeprov.sources import debian
from edgeprov.util import http
from support import servers
from support.lab import REPOSITORY


@pytest.fixture
def tree(tmp_path):
    """A copy of the stand-in for Compute Library's source."""
    return shutil.copytree(REPOSITORY / "tests/standins/compute_library", tmp_path / "stand-in")


@pytest.fixture
def web(tmp_path, monkeypatch):
    """A server of the folder www/. No proxy is set."""
    for name in [*http.proxy_variables(), "no_proxy", "NO_PROXY"]:
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "www").mkdir()
    with servers.web_server(tmp_path / "www") as server:
        yield server


@pytest.fixture
def debian_standins(web, monkeypatch):
    """Folders of that server stand in for every server of Debian's and Ubuntu's."""
    monkeypatch.setattr(releases, "_own_mirror", lambda: f"{web.url}/own/")
    monkeypatch.setattr(debian, "SNAPSHOT", f"{web.url}/snapshot/")
    for name in (
        "DEBIAN_MIRROR",
        "DEBIAN_ARCHIVE",
        "UBUNTU_MIRROR",
        "UBUNTU_PORTS",
        "UBUNTU_ARCHIVE",
    ):
        monkeypatch.setattr(releases, name, f"{web.url}/{name.lower()}")
