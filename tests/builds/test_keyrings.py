"""Archive keys that the controller lacks, from the real packages on Debian's mirror."""

import re
import subprocess
from tempfile import TemporaryDirectory

import pytest

from edgeprov.builds import chroot
from edgeprov.builds.cache import Cache
from edgeprov.builds.chroot import SHELL_PACKAGES, Chroot, apt_environment, sandbox
from edgeprov.platforms import releases
from edgeprov.platforms.arch import DEBIAN_NAMES, controller_arch
from edgeprov.platforms.releases import RELEASES
from edgeprov.sources import debian
from edgeprov.util import log
from edgeprov.util.errors import EdgeprovError
from edgeprov.util.hashing import file_sha256
from support import servers

UBUNTU_2012 = "790BC7277767219C42C86F933B4FE6ACC0B21F32"
UBUNTU_2018 = "F6ECB3762474EDA9D21B7022871920D1991BC93C"
DEBIAN_11 = "1F89983E0081FDE018F3CC9673A4F27B8DD47936"
SIGNING_KEYS = {
    "bionic": {UBUNTU_2012, UBUNTU_2018},
    "focal": {UBUNTU_2012, UBUNTU_2018},
    "jammy": {UBUNTU_2018},
    "noble": {UBUNTU_2018},
    "resolute": {UBUNTU_2018},
    "buster": {"80D15823B7FD1561F9F7BCDDDC30D7C23CBBABEE", DEBIAN_11},
    "bullseye": {DEBIAN_11},
    "bookworm": {"B8B80B5B623EAB6AD8775C45B7C5D7D6350947F8"},
    "trixie": {"04B54C3CDCA79751B16BC6B5225629DF75B188BD"},
}


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    """The controller has no keyring, and an empty folder stands in for Debian's archives."""
    for name in ("keyrings", "snapshot"):
        (tmp_path / name).mkdir()
    monkeypatch.setattr(chroot, "INSTALLED", tmp_path / "keyrings")
    monkeypatch.setattr(debian, "SNAPSHOT", f"copy:{tmp_path}/snapshot/")
    monkeypatch.setattr(releases, "DEBIAN_ARCHIVE", f"copy:{tmp_path}/snapshot")


def pinned(codename, cache):
    return chroot.pinned_keyring(RELEASES[codename], None, cache.downloads)


def test_the_pinned_packages_have_the_keys_of_every_release(cache, tmp_path):
    for codename in RELEASES:
        command = ["gpg", "--homedir", tmp_path, "--show-keys", "--with-colons"]
        listing = subprocess.check_output(command, input=pinned(codename, cache)).decode()
        assert SIGNING_KEYS[codename] <= set(re.findall(r"^fpr:+(\w+)", listing, re.MULTILINE))
    assert not list(chroot.INSTALLED.iterdir())


def test_with_no_server_the_way_out_is_the_boards_own_keyring(cache, debian_standins):
    with pytest.raises(EdgeprovError) as failure:
        pinned("noble", cache)
    assert f"/snapshot/{chroot.PACKAGES['ubuntu'].sha1}: 404" in str(failure.value)
    assert "ubuntu-archive-keyring.gpg from the board" in str(failure.value)


def test_an_archive_that_ubuntu_has_not_signed_is_refused(cache, tmp_path):
    (suite := tmp_path / "mirror/dists/jammy").mkdir(parents=True)
    (suite / "Release").write_text("Codename: jammy\n")
    root = Chroot(RELEASES["jammy"], "amd64", ("base-files",), f"copy:{tmp_path}/mirror")
    with pytest.raises(
        EdgeprovError, match=r"could not make a chroot of Ubuntu 22\.04 .*:\n.*is not signed"
    ):
        cache.unpacked(root)
    assert (cache.downloads / chroot.PACKAGES["ubuntu"].sha256).exists()


@pytest.mark.slow
@pytest.mark.parametrize("installed", ["noble", "trixie", None])
def test_the_pinned_keys_are_used_only_if_the_controllers_do_not_fit(cache, installed):
    release = RELEASES["trixie"]
    if installed:
        chroot.installed_keyring(release).write_bytes(pinned(installed, cache))
    said = []
    root = Chroot(release, DEBIAN_NAMES[controller_arch()], ("libacl1",))
    with log.sent_to(said.append):
        assert list(cache.unpacked(root).glob("usr/lib/*/libacl.so.1"))
    assert any("using the archive keys" in line for line in said) == (installed != "trixie")


def publish(folder, codename, *key_options, digest="SHA512"):
    """Make a signed stand-in for a release, which has one package. Returns its keyring."""
    (package := folder / "package/DEBIAN").mkdir(parents=True)
    (folder / "package/usr").mkdir()
    (folder / "package/usr/standin").touch()
    control = "Package: standin\nVersion: 1\nArchitecture: all\nMaintainer: -\nDescription: -\n"
    (package / "control").write_text(control)
    subprocess.run(["dpkg-deb", "-Zgzip", "--build", package.parent, folder / "a.deb"], check=True)
    deb, suite = folder / "a.deb", folder / "dists" / codename
    release = f"Codename: {codename}\nDate: Fri, 01 Jan 2021 00:00:00 UTC\nSHA256:\n"
    for component in ("main", "universe"):
        (index := suite / component / "binary-amd64/Packages").parent.mkdir(parents=True)
        index.write_text(
            f"{control}Filename: a.deb\nSize: {deb.stat().st_size}\nSHA256: {file_sha256(deb)}\n"
        )
        release += f" {file_sha256(index)} {index.stat().st_size} {index.relative_to(suite)}\n"
    with TemporaryDirectory() as home:  # The path of gpg's socket must be short.
        gpg = ["gpg", "--homedir", home, "--batch", "--passphrase", "", *key_options]
        subprocess.run([*gpg, "--quick-gen-key", "Stand-in", "rsa2048", "sign"], check=True)
        sign = ["--digest-algo", digest, "--output", suite / "InRelease", "--clearsign"]
        subprocess.run([*gpg, *sign], input=release.encode(), check=True)
        keyring = subprocess.check_output([*gpg, "--export"])
        subprocess.run(["gpgconf", "--homedir", home, "--kill", "gpg-agent"], check=True)
    return keyring


@pytest.mark.needs("chroot", "socks")
@pytest.mark.parametrize("codename", ["bullseye", "bionic"])
def test_a_release_that_the_mirrors_have_dropped_comes_from_the_archive(
    cache, web, debian_standins, tmp_path, monkeypatch, codename
):
    release = RELEASES[codename]
    keyring = publish(tmp_path / f"www/{release.distribution}_archive", codename)
    monkeypatch.setattr(chroot, "pinned_keyring", lambda *_: keyring)
    with servers.socks_proxy("ana", "hunter2") as proxy:
        monkeypatch.setenv("all_proxy", f"socks5://ana:hunter2@{proxy}")
        assert (cache.unpacked(Chroot(release, "amd64", ("standin",))) / "usr/standin").exists()
    assert f"/{release.distribution}_mirror/dists/{codename}/InRelease" in web.paths
    assert web.clients == {servers.PROXY_ADDRESS}


@pytest.mark.slow
@pytest.mark.needs("chroot")
@pytest.mark.parametrize(
    ("codename", "digest", "is_accepted"),
    [("bionic", "SHA512", True), ("bionic", "SHA1", False), ("focal", "SHA512", False)],
)
def test_debian_13s_apt_takes_a_sha1_key_for_one_release_only(
    tmp_path, codename, digest, is_accepted
):
    packages = ("apt", "sqv", "dpkg", *SHELL_PACKAGES)
    trixie = Cache.default().unpacked(Chroot(RELEASES["trixie"], "amd64", packages))
    keyring = publish(tmp_path / "mirror", codename, "--cert-digest-algo", "SHA1", digest=digest)
    (tmp_path / "keyring.gpg").write_bytes(keyring)
    (tmp_path / "sources.list").write_text(
        f"deb [signed-by={tmp_path}/keyring.gpg] copy:{tmp_path}/mirror {codename} main\n"
    )
    (tmp_path / "partial").mkdir()
    settings = {
        "Dir::Etc": tmp_path,
        "Dir::State::lists": tmp_path,
        "Dir::Cache": tmp_path,
        "APT::Sandbox::User": "root",
    }
    update = ["apt-get", *(f"-o{name}={value}" for name, value in settings.items()), "update"]
    with apt_environment(RELEASES[codename]) as env:
        policy = env.get("APT_SEQUOIA_CRYPTO_POLICY")
        command = [*sandbox(trixie, tmp_path), *(["--ro-bind", policy, policy] if policy else [])]
        done = subprocess.run([*command, *update], env=env, capture_output=True, text=True)
    assert (done.returncode == 0) == is_accepted, done.stderr
    assert is_accepted or "SHA1 is not considered secure" in done.stderr
