"""Freeing space in the cache."""

import shutil
import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from edgeprov.build import locks
from edgeprov.build.cache import LAST_USE, Cache
from edgeprov.build.recipe import Build
from edgeprov.errors import EdgeprovError
from edgeprov.sources.base import PinnedFile

_DAY = 24 * 60 * 60


def clean(
    cache: Cache, builds: Collection[Build], keys: Collection[str], days: int, dry: bool
) -> dict[Path, int]:
    """Delete what is neither of these builds or keys nor used lately, and give each one's size.

    Other labs share the cache, and their use of it is all that is known of them.
    """
    keep = {*keys, *(name for build in builds for name in _names(build))}
    with locks.cleaning(cache.root):
        entries: dict[str, list[Path]] = defaultdict(list)
        for folder in ("builds", "work", "logs", "downloads", "objects", "roots"):
            for path in sorted((cache.root / folder).glob("*")):
                if path.suffix != ".lock":
                    entries[path.name if path.is_dir() else path.name.partition(".")[0]] += [path]
        horizon = time.time() - days * _DAY
        gone: dict[Path, int] = {}
        for name, paths in entries.items():
            if name not in keep and max(map(_last_use, paths)) < horizon:
                gone |= _delete(cache, name, paths, dry)
    return gone


def _names(build: Build) -> Iterator[str]:
    yield build.key
    for tool in (build.python, build.toolchain.root if build.toolchain else None):
        if tool:
            yield tool.key
    for source in (source for material in build.materials for source in material.sources):
        if isinstance(source, PinnedFile):
            yield source.sha256


def _last_use(path: Path) -> float:
    return (path / LAST_USE if (path / LAST_USE).exists() else path).lstat().st_mtime


def _delete(cache: Cache, name: str, paths: list[Path], dry: bool) -> dict[Path, int]:
    def refuse(holder: str) -> None:
        raise EdgeprovError(f"{name} is still being built for {holder}. Try again later")

    sizes = {
        path: sum(each.lstat().st_size for each in (path, *path.rglob("*")))
        for path in paths
        if path.suffix != LAST_USE
    }
    with locks.locked(cache.root / "locks" / name, "cleaning", refuse):
        for path in () if dry else paths:
            if path.is_dir() and not path.is_symlink():
                # Renamed first, so that half a tool is never taken for a whole one.
                shutil.rmtree(path.rename(path.with_name(f"{path.name}-deleted")))
            else:
                path.unlink()
    return sizes
