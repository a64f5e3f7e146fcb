"""The manual's table of contents, for readers of the repository. It has the site's order."""

import os
import tomllib
from pathlib import Path

from tools import markdown

PATH = "docs/README.md"
_CONFIGURATION = Path(__file__).parent.parent / "zensical.toml"


def sections() -> dict[str, dict[str, str]]:
    """Return the site's sections. Each has the paths of its pages, by their titles."""
    navigation = tomllib.loads(_CONFIGURATION.read_text(encoding="utf-8"))["project"]["nav"]
    return {
        heading: {title: path for entry in entries for title, path in entry.items()}
        for section in navigation
        for heading, entries in section.items()
    }


def page() -> str:
    blocks = []
    for heading, pages in sections().items():
        links = [
            f"- [{title}]({os.path.relpath(path, 'docs')})"
            for title, path in pages.items()
            if path != PATH
        ]
        blocks += [f"## {heading}", "\n".join(links)]
    return markdown.page("Contents", _CONFIGURATION.name, blocks)
