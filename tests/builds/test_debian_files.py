"""Debian's pinned files: the servers that are asked for them, whatever the controller's mirror."""

import hashlib
import shutil
import tarfile
from pathlib import Path

import pytest

from edgeprov.builds import chroot
from edgeprov.builds.cache import Cache
from edgeprov.builds.runner import BuildRunner
from edgeprov.engines.tflite import recipe as tflite_recipe
from edgeprov.plan.planner import offline_plan
from edgeprov.platforms import releases
from edgeprov.sources import debian
from edgeprov.sources.debian import DebianSource
from edgeprov.util.errors import EdgeprovError
from edgeprov.util.hashing import file_sha256
from support import servers
from support.lab import VIRTUAL, board_of, library_build, make

PLACES = ["users", "own", "debian_mirror", "debian_archive", "snapshot"]
SHA1 = "a" * 40


def path_at(place):
    return f"/{place}/{SHA1 if place == 'snapshot' else 'pool/main/liba/libacl/acl+1.tar.gz'}"


@pytest.fixture
def fetch(web, debian_standins, cache, tree, tmp_path):
    """Puts the stand-in's source at one place, and gets it as a board's build does."""
    archive = Path(shutil.make_archive(tree, "gztar", tree.parent, tree.name))
    source = {"debian": "libacl", "name": "acl+1.tar.gz", "sha256": file_sha256(archive)}

    def fetch(contents):
        for place, content in contents.items():
            (file := tmp_path / f"www{path_at(place)}").parent.mkdir(parents=True)
            file.write_bytes(content or archive.read_bytes())
        resolver = board_of(edgeprov_apt_mirror=f"{web.url}/users").resolver(cache)
        BuildRunner(resolver).fetch_sources(library_build(source | {"sha1": SHA1}))
        assert (cache.downloads / source["sha256"]).exists()

    return fetch


@pytest.mark.parametrize("place", PLACES)
def test_the_servers_are_asked_in_turn(fetch, web, place):
    fetch({place: None})
    assert web.paths == [path_at(each) for each in PLACES[: PLACES.index(place) + 1]]


def test_another_file_of_the_same_name_is_passed_over(fetch, web):
    fetch({"users": b"Ubuntu's own tarball", "debian_mirror": None})
    assert web.paths[-1] == path_at("debian_mirror")


def test_with_no_server_the_error_names_each(fetch, web):
    with pytest.raises(EdgeprovError, match=r"set edgeprov_acl_sources to \{file") as failure:
        fetch({})
    for place in PLACES:
        assert f"{web.url}{path_at(place).replace('+', '%2B')}: 404" in str(failure.value)


def test_an_ubuntu_controllers_mirror_is_not_asked(fetch, web, monkeypatch):
    monkeypatch.setattr(releases, "_os_release", lambda: {"ID": "ubuntu"})
    fetch({"debian_mirror": None})
    assert web.paths == [path_at("users"), path_at("debian_mirror")]


@pytest.fixture
def empty_mirror(tmp_path, monkeypatch):
    """The controller's apt sources name this mirror. Only Debian's main mirror has the files."""
    with servers.web_server(tmp_path / "nothing") as mirror:
        sources = tmp_path / "sources.list"
        sources.write_text(f"deb {mirror.url}/own {releases.own_codename()} main\n")
        (config := tmp_path / "apt.conf").write_text(
            f'Dir::Etc::sourcelist "{sources}"; Dir::Etc::sourceparts "-";\n'
            'Dir::Cache::pkgcache ""; Dir::Cache::srcpkgcache "";\n'
            'Acquire::http::Proxy::127.0.0.1 "DIRECT";\n'
        )
        monkeypatch.setenv("APT_CONFIG", str(config))
        monkeypatch.setattr(releases, "DEBIAN_ARCHIVE", f"{mirror.url}/archive")
        monkeypatch.setattr(debian, "SNAPSHOT", f"{mirror.url}/snapshot/")
        yield mirror


def library_of(engine):
    return (
        offline_plan(board_of(**VIRTUAL | {"edgeprov_engines": engine})).setups[engine].software[0]
    )


def test_tflites_and_armnns_sources_come_past_an_empty_mirror(cache, empty_mirror):
    steps = [step for name in ("tflite", "armnn") for step in library_of(name).with_dependencies()]
    sources = [source for step in steps for each in step.materials for source in each.sources]
    sources += [tflite_recipe.material("ruy", {}, arch).sources[0] for arch in ("arm64", "armhf")]
    pinned = [
        each for each in (*sources, *chroot.PACKAGES.values()) if isinstance(each, DebianSource)
    ]
    assert len({source.sha256 for source in pinned}) >= 23
    for source in pinned:
        assert hashlib.sha1(source.fetch(cache.downloads).read_bytes()).hexdigest() == source.sha1
    asked = {Path(path).name for path in empty_mirror.paths if path.startswith("/own/")}
    assert asked == {source.name for source in pinned}
    shutil.rmtree(cache.root)


@pytest.mark.slow
@pytest.mark.needs("engine tools")
def test_tflite_builds_past_an_empty_mirror(tmp_path, empty_mirror):
    cache = Cache(tmp_path / "jesse/latest_neon")  # Upstream's filters of files have these words.
    build = library_of("tflite")
    assert make(cache, build)
    assert len(empty_mirror.paths) == len(build.materials)
    with tarfile.open(cache.get(build).archive) as result:
        assert "lib/libtensorflowlite.so" in result.getnames()
