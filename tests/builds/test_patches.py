"""edgeprov_acl_patches and edgeprov_acl_build_flags."""

import codecs
import json
import re

import pytest

from edgeprov.config.problems import InvalidLabError
from edgeprov.engines.acl.options import AclOptions
from support.lab import library_build, make, patch_that_appends
from support.models import light

pytestmark = pytest.mark.direct


@pytest.fixture
def patch(tree, tmp_path):
    return patch_that_appends(tree, "graph.cpp", tmp_path / "fix.patch")


def compiled_files(cache, build):
    last_run = (cache.root / f"logs/{build.key}.log").read_text().rpartition("$ cd")[2]
    return re.findall(r" -c .* (\S+)", last_run)


def test_a_patch_changes_the_library_and_recompiles_one_file(cache, tree, patch):
    script, source = tree / "SConscript", {"folder": str(tree)}
    script.write_text(script.read_text().replace("Depends(", "Requires("))
    make(cache, plain := library_build(source))
    make(cache, patched := library_build(source, edgeprov_acl_patches=str(patch)))
    libraries = [cache.read(each, "lib/libarm_compute_graph.so") for each in (plain, patched)]
    assert [b"was_patched" in library for library in libraries] == [False, True]
    assert compiled_files(cache, patched) == ["graph.cpp"]


@pytest.mark.slow
def test_the_same_holds_for_the_real_library(cache, warm_cache, tmp_path):
    name = "src/gpu/cl/operators/ClConv2d.cpp"
    AclOptions().release.sources[0].checkout(tmp_path / "source", warm_cache.downloads)
    patch = patch_that_appends(tmp_path / "source", name, tmp_path / "fix.patch")
    cache.root.mkdir()
    for shared in ("downloads", "objects"):  # They only save time.
        (warm_cache.root / shared).mkdir(exist_ok=True)
        (cache.root / shared).symlink_to(warm_cache.root / shared)
    make(cache, library_build())
    symbol = f"was_patched_{tmp_path.stat().st_mtime_ns}"  # No earlier run has compiled this.
    patch.write_text(patch.read_text().replace("was_patched", symbol))
    make(cache, patched := library_build(edgeprov_acl_patches=str(patch)))
    assert symbol.encode() in cache.read(patched, "lib/libarm_compute.so")
    assert compiled_files(cache, patched) == [name]


def test_a_patch_as_windows_saves_it_gives_the_same_build(cache, tree, patch):
    def build():
        return library_build({"folder": str(tree)}, edgeprov_acl_patches=[str(patch)])

    key = build().key
    patch.write_bytes(codecs.BOM_UTF8 + patch.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert build().key == key
    make(cache, build())
    assert b"was_patched" in cache.read(build(), "lib/libarm_compute_graph.so")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("stand_in_graph", "other", "Hunk #1 FAILED"), ("/graph.cpp", "/no.cpp", "No file to patch")],
)
def test_a_patch_that_does_not_apply_is_refused_before_any_build(
    cold_lab, tree, patch, old, new, cause
):
    patch.write_text(patch.read_text().replace(old, new))
    source = {"edgeprov_acl_version": "19.02", "edgeprov_acl_sources": {"folder": str(tree)}}
    cold_lab.write(**light(cold_lab.folder), **source, edgeprov_acl_patches=str(patch))
    cold_lab.provision().failed(f"The patch {patch} does not apply", cause)
    assert not (cold_lab.cache.root / "builds").exists()


def test_the_lock_holds_the_patches_and_the_flags(cold_lab, tree, patch):
    def write(flags):
        source = {"edgeprov_acl_version": "19.02", "edgeprov_acl_sources": {"folder": str(tree)}}
        options = {"edgeprov_acl_patches": [str(patch)], "edgeprov_acl_build_flags": flags}
        cold_lab.write(**light(cold_lab.folder), **source, **options)

    write("extra_cxx_flags='-DA -DB'")
    assert cold_lab.edgeprov("lock").status == 0
    builds = json.loads((cold_lab.folder / "edgeprov.lock").read_text())["builds"]
    [library] = (build for key, build in builds.items() if re.fullmatch(r"acl-\w+", key))
    assert "-include utility -DA -DB'" in library["commands"][0]
    write(["extra_cxx_flags=-DA -DB"])
    assert cold_lab.edgeprov("lock", "--check").status == 0
    patch.write_text(patch.read_text().replace("was_patched", "other"))
    cold_lab.provision("--locked").failed("Arm Compute Library: patches ['sha256:")
    write("loging=1")
    patch_that_appends(tree, "graph.cpp", patch)
    cold_lab.provision().failed("no option loging. Correct edgeprov_acl_build_flags.")


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"edgeprov_acl_build_flags": "neon=1"}, "Set neon with edgeprov_acl_neon"),
        ({"edgeprov_acl_build_flags": "opencl=0"}, "depends on its own value of opencl"),
        ({"edgeprov_acl_build_flags": "a='1"}, "No closing quotation"),
        ({"edgeprov_tflite_build_flags": "TFLITE_ENABLE_RUY=ON"}, "is not a CMake definition"),
        ({"edgeprov_paddle_lite_build_flags": ["--with_cv=$(id)"]}, "is not an argument"),
        ({"edgeprov_acl_patches": __file__}, "is not a unified diff"),
        ({"edgeprov_acl_patches": "absent.patch"}, "does not exist"),
    ],
)
def test_a_wrong_value_is_refused(variables, cause):
    with pytest.raises(InvalidLabError, match=f"{next(iter(variables))}.*{cause}"):
        library_build(**variables)
