"""The files that are generated from the code are up to date."""

import inspect
import re

from edgeprov.doctor import checks
from support.lab import REPOSITORY
from tools import checks_page, generate


def test_each_is_current():
    files = generate.files()
    outdated = [name for name, text in files.items() if (REPOSITORY / name).read_text() != text]
    assert "roles/acl/meta/argument_specs.yml" in files
    assert not outdated, "Run: uv run python -m tools.generate"


def test_the_page_of_checks_has_those_that_are_in_no_chain():
    names = re.findall(r'Finding\.of\("([^"]+)"', inspect.getsource(checks))
    assert names
    assert [name for name in names if f"| {name} |" not in checks_page.page()] == []
