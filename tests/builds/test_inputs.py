"""Every file of the package that a recipe reads is in its build's key."""

import dataclasses
import os
import sys
from pathlib import Path

import pytest

import edgeprov
from edgeprov.builds.recipe import Build
from edgeprov.builds.resolver import ArtifactResolver
from edgeprov.builds.runner import BuildRunner
from edgeprov.engines.acl import scons
from edgeprov.engines.registry import ENGINES
from edgeprov.plan.planner import offline_plan
from edgeprov.util.hashing import file_sha256
from support.lab import VIRTUAL, board_of, library_build
from support.models import light

PACKAGE = Path(edgeprov.__file__).parent
opened = []


def note_open(event, arguments):
    """Python's own reading of a module is not that of a recipe."""
    if opened and event == "open" and isinstance(arguments[0], str | Path):
        is_import = "importlib" in sys._getframe(1).f_code.co_filename
        if not is_import and Path(os.path.abspath(arguments[0])).is_relative_to(PACKAGE):  # noqa: PTH100
            opened[-1].add(Path(arguments[0]))


sys.addaudithook(note_open)


def is_in_key(file, build):
    return (
        file in (*build.scripts, build.python and build.python.requirements)
        or file_sha256(file) in build.inputs.values()
        or (build.name == "acl" and file in scons._AS_FIRST_RELEASED)
        or file.read_bytes() in [text.encode() for text in build.files.values()]
    )


def test_each_file_that_real_builds_open_is_in_their_keys(cache, tree, tmp_path):
    variables = light(tmp_path) | {"edgeprov_acl_version": "19.02"}
    plan = offline_plan(board_of(**VIRTUAL | variables, edgeprov_acl_sources={"folder": str(tree)}))
    seen = set()
    # The stand-in library has no graph API for the smoke program.
    for build in (each for each in plan.builds(["acl"]) if each.name != "acl-smoke"):
        assert build.key
        opened.append(set())
        try:
            BuildRunner(ArtifactResolver(cache)).ensure(build)
        finally:
            files = opened.pop()
        assert [file for file in files if not is_in_key(file, build)] == [], build.name
        seen |= {file.name for file in files}
    assert seen >= {"common.h", "site_init.py", "chelsea.png", "witness.c", "meter.c"}


def test_each_source_file_of_each_engine_is_in_a_key():
    """The other engines cannot be built here, so this goes by the files that their folders hold."""
    builds = []
    for name in ENGINES:
        with_python = {"edgeprov_tflite_python": "3.11"} if name == "tflite" else {}
        board = board_of(edgeprov_board="rk3588", edgeprov_engines=name, **with_python)
        builds += offline_plan(board).builds([name])
    kinds = (".c", ".cc", ".cpp", ".h", ".txt")
    files = [file for file in (PACKAGE / "engines").rglob("*") if file.suffix in kinds]
    assert len(files) > 10
    assert [file for file in files if not any(is_in_key(file, build) for build in builds)] == []


def test_an_edit_of_a_script_changes_the_key(tmp_path):
    file = tmp_path / "script.py"
    file.write_text("# first\n")
    build = Build("a", "a", {}, print, scripts=(file,))
    before = build.key
    file.write_text("# edited\n")
    assert dataclasses.replace(build).key != before


@pytest.mark.parametrize("file", scons._AS_FIRST_RELEASED, ids=lambda file: file.name)
def test_a_file_that_differs_from_the_first_release_is_in_the_librarys_key(monkeypatch, file):
    before = library_build().key
    monkeypatch.setitem(scons._AS_FIRST_RELEASED, file, "the hash of another content")
    assert library_build().key != before
