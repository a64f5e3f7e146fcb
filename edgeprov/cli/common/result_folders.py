"""The folders in which `run` stores its results. No two runs get the same one."""

import contextlib
import itertools
import os
import shutil
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from edgeprov.util.atomic_write import atomic_write
from edgeprov.util.errors import InputError


@contextlib.contextmanager
def claimed(output: Path | None, names: Sequence[str], dry_run: bool) -> Iterator[Path]:
    """Give a folder with a new subfolder of each name. Those that stay empty are removed again.

    They are made before the program runs, because only one of two runs can make a folder.
    """
    made: list[Path] = []

    def claim(folder: Path) -> bool:
        if dry_run:
            return not os.path.lexists(folder)
        made.extend(parent for parent in reversed(folder.parents) if not parent.exists())
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            try:
                folder.mkdir()
            except FileExistsError:
                return False
        except OSError as error:
            cause = f"{folder} cannot be made: {error.strerror}."
            raise InputError(f"--output: {cause} Name another folder.") from error
        made.append(folder)
        return True

    try:
        results = output or next(filter(claim, _dated_folders()))
        if results.is_file():
            raise InputError(f"--output: {results} exists. Name a new folder.")
        for name in names:
            if not claim(results / name):
                raise InputError(f"--output: {results / name} exists. Name a new folder.")
        yield results
    finally:
        for folder in reversed(made):
            with contextlib.suppress(OSError):
                folder.rmdir()


def _dated_folders() -> Iterator[Path]:
    """Name a folder after the time, and then with numbers, for other runs of the same second."""
    date = f"{datetime.now():%Y-%m-%d_%H.%M.%S}"
    yield Path("results", date)
    yield from (Path("results", f"{date}_{number}") for number in itertools.count(2))


def fill(folder: Path, source: Path) -> None:
    """Copy all files of `source` into a claimed folder. After an error, that is empty again."""
    try:
        for file in filter(Path.is_file, source.rglob("*")):
            copy = folder / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(copy) as draft:
                shutil.copyfile(file, draft)
    except BaseException:
        for copy in [folder / each.name for each in source.iterdir()]:
            if copy.is_dir():
                shutil.rmtree(copy)
            else:
                copy.unlink(missing_ok=True)
        raise
