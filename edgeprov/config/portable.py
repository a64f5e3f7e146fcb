"""A copy of as much of a lab's folder as another machine needs to read the lab."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from edgeprov.config import lockfile, tunings
from edgeprov.config.inventory import Lab


def copy(lab: Lab, destination: Path) -> Path:
    """Returns the inventory's path within it. Files outside the lab's folder are left behind."""
    inventory = Path(os.path.normpath(lab.inventory))
    folders = {Path(os.path.normpath(board.inventory_dir)) for board in lab.boards}
    locks = {lockfile.place(folder) for folder in folders}
    top = Path(os.path.commonpath([inventory, *(lock.parent for lock in locks)]))
    wanted = {inventory, *locks, *map(tunings.place, folders)}
    wanted |= {folder / name for folder in folders for name in ("group_vars", "host_vars")}
    wanted |= {base / "profiles" for folder in folders for base in (folder, folder.parent)}
    named = _paths([[board.settings, dict(board.engines)] for board in lab.boards])
    for base, paths in ((top, wanted), (top.resolve(), set(named))):
        for path in (path for path in paths if path.is_relative_to(base) and path.exists()):
            target = destination / path.relative_to(base)
            target.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                shutil.copytree(path, target, dirs_exist_ok=True)
            else:
                shutil.copy(path, target)
    return inventory.relative_to(top)


def _paths(value: object) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, BaseModel | dict):
        yield from _paths(list(dict(value).values()))
    elif isinstance(value, list):
        for item in value:
            yield from _paths(item)
