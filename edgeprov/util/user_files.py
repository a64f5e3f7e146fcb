"""Listing the files that a user sends to a board."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from edgeprov.util import file_types, limits

LEFT_OUT = (".git", ".hg", ".svn", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache")
"""Version control, which may hold a token, and caches, which Python writes again on the board."""


def entries_at(*paths: Path) -> list[Path]:
    """List the files and folders at or under these paths. Raises ValueError if one cannot be sent.

    Symbolic links are followed, because the board may lack their targets.
    """
    found, total = [], 0
    for path in paths:
        for file in _walk(path, parents=()):
            if (total := total + file.stat().st_size) > limits.ARCHIVE_BYTES:
                limit = limits.size(limits.ARCHIVE_BYTES)
                raise ValueError(f"With {path}, the files exceed the limit of {limit}. Send less.")
            found.append(file)
    return found


def _walk(path: Path, parents: tuple[Path, ...]) -> Iterator[Path]:
    if re.search(r"[\x00-\x1f\x7f\\\udc80-\udcff]", path.name):  # sha256sum would not list it.
        raise ValueError(
            f"The name {str(path)!r} has a backslash or a character that is not text. Rename it."
        )
    if path.is_file():
        if file_types.of(path) == file_types.LFS_POINTER:  # An app may need a web page.
            raise ValueError(file_types.explain(path, subject=path))
        yield path
    elif not os.path.lexists(path):
        raise ValueError(f"There is no {path}.")
    elif not path.is_dir():
        what = "is neither a file nor a folder" if path.exists() else "is a link to nothing"
        raise ValueError(f"{path} {what}. Remove it.")
    elif (real := path.resolve()) in parents:
        raise ValueError(f"{path} is a link to a folder that holds it. Remove it.")
    else:
        yield path
        for child in sorted(path.iterdir()):
            if child.name not in LEFT_OUT:
                yield from _walk(child, (*parents, real))
