"""The manual's links work in the repository, and the site lists every page."""

import re

import pytest

from support.lab import REPOSITORY
from tools import contents_page

PAGES = [*REPOSITORY.glob("*.md"), REPOSITORY / "examples/README.md", *REPOSITORY.glob("docs/*.md")]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_its_links_work(page):
    """The site's own build checks only the links to pages."""
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = (page.parent / path).resolve() if path else page
        assert target.is_file(), path
        top = target.relative_to(REPOSITORY).parts[0]
        assert target in PAGES or top in ("docs", "examples", "LICENSE"), f"The site lacks {path}"
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_site_lists_each_page_once():
    listed = [path for pages in contents_page.sections().values() for path in pages.values()]
    assert sorted(REPOSITORY / path for path in listed) == sorted(PAGES)
