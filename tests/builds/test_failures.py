"""Which failed builds are remembered. Each failure comes from the real compiler."""

import pytest

from edgeprov.builds import runner
from edgeprov.builds.command import Command
from edgeprov.builds.context import CommandError
from edgeprov.builds.recipe import Build
from edgeprov.builds.toolchain import Toolchain
from edgeprov.builds.upstream import Upstream
from edgeprov.platforms.arch import controller_arch
from edgeprov.sources.trees import FolderSource
from support.lab import make

RIGHT = "int main(void) { return 0; }"


def fail(cache, tmp_path, source, script):
    (tmp_path / "main.c").write_text(source)
    build = Build.compiled(
        name="program",
        title="a program",
        sources=(tmp_path / "main.c",),
        commands=(Command(("sh", "-c", script)),),
        toolchain=Toolchain(controller_arch()),
    )
    with pytest.raises(CommandError) as raised:
        make(cache, build)
    runner.remember_failure(cache, build, raised.value)
    return build


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("int main(void) { return absent; }", "main.c:1:25: error: 'absent' undeclared"),
        ('#include "absent.h"', "fatal error: absent.h"),
        ("int absent(void); int main(void) { return absent(); }", "undefined reference"),
        ('__asm__("absent_instruction");', "Error: "),
    ],
    ids=["compiler", "preprocessor", "linker", "assembler"],
)
def test_an_error_in_the_source_is_kept_until_it_is_forgotten(cache, tmp_path, source, error):
    build = fail(cache, tmp_path, source, "gcc main.c")
    assert error in runner.recall_failure(cache, build)
    runner.forget_failures(cache, [build])
    assert runner.recall_failure(cache, build) is None


@pytest.mark.parametrize(
    "script",
    [
        "gcc -S main.c -o /dev/full",
        "gcc -c main.c -wrapper 'sh,-c,kill -KILL $$'",
        "gcc -c main.c -wrapper 'sh,-c,kill -TERM $$'",
        "ulimit -v 60000; echo '#include <regex>' | g++ -xc++ -c -",
        "echo 'int x = y;' | gcc -xc -c -; kill -KILL $$",
        "git clone -q file:///absent",
    ],
    ids=["full disk", "killed", "terminated", "no memory", "killed script", "download"],
)
def test_a_failure_of_the_machine_is_not_remembered(cache, tmp_path, script):
    assert runner.recall_failure(cache, fail(cache, tmp_path, RIGHT, script)) is None


@pytest.mark.needs("engine tools")
def test_a_script_that_ignores_its_compilers_error_is_remembered_too(cache, tmp_path):
    (tmp_path / "tree").mkdir()
    (tmp_path / "tree/main.c").write_text("int main(void) { return absent; }")
    build = Upstream(
        sources=[FolderSource(folder=tmp_path / "tree")],
        setting="edgeprov_own_sources",
        relies_on={},
        edits=[],
        commands=[Command(("sh", "-c", "gcc source/main.c -o program; echo done"))],
        products={"program": "bin"},
        license="MIT",
    ).build("program", "a program", Toolchain(controller_arch()))
    with pytest.raises(CommandError, match=r"made no program\n.*'absent' undeclared") as raised:
        make(cache, build)
    runner.remember_failure(cache, build, raised.value)
    assert runner.recall_failure(cache, build)
