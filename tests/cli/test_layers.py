"""The import contract notices what it is meant to forbid. `.ci/run` checks the real code."""

import shutil

import pytest

from support.lab import REPOSITORY


@pytest.mark.parametrize(
    ("module", "text", "complaint"),
    [
        (
            "util/dates.py",
            "import edgeprov.steps.gc",
            "util is not allowed to import edgeprov.steps",
        ),
        ("steps/gc.py", "import ansible", "Only ansible_api imports Ansible BROKEN"),
        ("loose.py", "", "edgeprov.loose"),
    ],
)
def test_a_violation_fails(cold_lab, module, text, complaint):
    shutil.copytree(REPOSITORY / "edgeprov", cold_lab.folder / "edgeprov")
    shutil.copy(REPOSITORY / "pyproject.toml", cold_lab.folder)
    with (cold_lab.folder / "edgeprov" / module).open("a") as file:
        print(text, file=file)
    run = cold_lab.run("lint-imports", "--no-cache")
    assert (run.status, complaint in run.stdout) == (1, True), run.stdout
