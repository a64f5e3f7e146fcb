"""A team's cache, in a folder and on a web server. With the stand-in library."""

import base64
import functools
import http.server
import json
import threading

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

from edgeprov.builds.cache import Cache
from edgeprov.builds.runner import BuildRunner
from edgeprov.config.problems import InvalidLabError
from edgeprov.plan.planner import offline_plan
from edgeprov.util import log
from edgeprov.util.hashing import file_sha256
from support.lab import VIRTUAL, board_of, library_build, make
from support.models import light

LOGIN = "Basic " + base64.b64encode(b"ana:secret").decode()


class WebServer(http.server.SimpleHTTPRequestHandler):
    def do_PUT(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        if allowed := self.headers["Authorization"] == LOGIN:
            (path := self.server.folder / self.path[1:]).parent.mkdir(exist_ok=True)
            path.write_bytes(content)
        self.send_response(201 if allowed else 401)
        self.end_headers()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "team").mkdir()
    return tmp_path / "team"


@pytest.fixture
def url(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / ".netrc").write_text("machine 127.0.0.1 login ana password secret\n")
    (tmp_path / ".netrc").chmod(0o600)
    handler = functools.partial(WebServer, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.folder = folder
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def colleague(tmp_path, tree):
    """Gets the library into a cache of its own. Gives whether it was built, and what was said."""

    def get(name, place, **variables):
        said, cache = [], Cache(tmp_path / name)
        resolver = board_of(edgeprov_shared_cache=str(place), **variables).resolver(cache)
        build = library_build({"folder": str(tree)})
        with log.sent_to(said.append):
            made = [BuildRunner(resolver).ensure(step) for step in resolver.resolve([build])]
        assert cache.verified(build)
        return any(made), "\n".join(said)

    return get


@pytest.mark.parametrize("kind", ["folder", "url"])
def test_one_builds_the_others_fetch_and_damage_is_healed(request, colleague, folder, kind):
    place = request.getfixturevalue(kind)
    assert [colleague(name, place)[0] for name in ("ana", "bo")] == [True, False]
    [archive], [metadata] = folder.glob("files/*"), folder.glob("builds/*")
    for file, cause in ((archive, "and its metadata differs"), (metadata, "metadata is damaged")):
        file.write_bytes(file.read_bytes()[:-1])
        built, said = colleague(f"before {file.name}", place)
        assert (built, cause in said) == (True, True), said
        assert colleague(f"after {file.name}", place)[0] is False


def test_a_cache_that_refuses_or_is_read_only_costs_only_time(colleague, folder, url, tmp_path):
    assert colleague("ana", url, edgeprov_share_builds=False)[0]
    (tmp_path / ".netrc").unlink()
    assert "not shared in" in colleague("bo", url)[1]
    assert "There is no such folder" in colleague("cy", folder / "not mounted")[1]
    assert not list(folder.iterdir())


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"edgeprov_shared_cache": "https://ana:secret@cache.example"}, "netrc"),
        ({"edgeprov_shared_cache": "http://[cache"}, "Invalid IPv6 URL"),
        ({"edgeprov_acl_sources": {"git": "https://secret@git.example/a", "tag": "v1"}}, "netrc"),
    ],
)
def test_a_bad_url_is_refused_and_its_login_not_repeated(variables, cause):
    with pytest.raises(InvalidLabError, match=cause) as refusal:
        board_of(**variables)
    assert "secret" not in str(refusal.value)


def test_build_fills_the_teams_cache_from_what_is_here(lab, folder):
    lab.write(**light(lab.folder), edgeprov_shared_cache=str(folder))
    keys = {build["key"] for build in lab.edgeprov("build", "--json").report["builds"]}
    assert {path.stem for path in folder.glob("builds/*")} == keys


def test_every_build_has_a_valid_bill_of_materials(warm_cache):
    bills = {}
    for build in offline_plan(board_of(**VIRTUAL)).builds(["acl"]):
        text = warm_cache.read(build, "bom.cdx.json").decode()
        assert JsonStrictValidator(SchemaVersion.V1_5).validate_str(text) is None
        bills[build.name] = json.loads(text)
    licences = {
        name: {each["name"]: each["licenses"][0]["expression"] for each in bill["components"]}
        for name, bill in bills.items()
    }
    assert licences["acl-smoke"] == {
        "Arm Compute Library": "MIT AND Apache-2.0",
        "edgeprov": "GPL-3.0-or-later",
    }
    assert sorted(licences["acl-model"].values()) == ["Apache-2.0", "CC0-1.0"]
    [library], [compiler] = (
        bills["acl"]["components"],
        bills["acl"]["metadata"]["tools"]["components"],
    )
    assert library["hashes"][0]["content"].startswith("cebdf5dfe8b35007")
    assert compiler["name"].startswith("g++ ")


@pytest.mark.slow
def test_a_cold_build_elsewhere_gives_the_same_bytes(warm_cache, tmp_path):
    """The first cold builds are those in your own cache."""
    elsewhere = Cache(tmp_path / "another folder")
    for build in offline_plan(board_of(**VIRTUAL)).builds(["acl"]):
        assert make(elsewhere, build)
        first, second = (file_sha256(cache.archive(build)) for cache in (warm_cache, elsewhere))
        print(build.key, first, second)
        assert first == second
