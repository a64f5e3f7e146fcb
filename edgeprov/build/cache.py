"""The controller's cache: finished builds, downloads, and unpacked tools."""

import contextlib
import fcntl
import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import BaseModel, ValidationError

from edgeprov.build.abi import Needs
from edgeprov.build.archive import pack, read_member
from edgeprov.build.python import PythonEnvironment
from edgeprov.build.recipe import Build
from edgeprov.build.root import Root
from edgeprov.errors import EdgeprovError
from edgeprov.hashing import file_sha256


class Receipt(BaseModel):
    """Written beside an archive once that is whole."""

    version: Literal[1] = 1
    sha256: str
    unpacked_bytes: int
    needs: Needs
    toolchain: str | None
    inputs: dict[str, object]
    commands: list[str]


@dataclass(frozen=True)
class Artifact:
    archive: Path
    receipt: Receipt


@dataclass(frozen=True)
class Cache:
    root: Path

    @classmethod
    def default(cls) -> "Cache":
        chosen = os.environ.get("EDGEPROV_CACHE") or platformdirs.user_cache_dir("edgeprov")
        return cls(Path(chosen).expanduser().absolute())

    @property
    def downloads(self) -> Path:
        return self.root / "downloads"

    def _path(self, folder: str, key: str, suffix: str = "") -> Path:
        return self.root / folder / f"{key}{suffix}"

    def archive(self, build: Build) -> Path:
        return self._path("builds", build.key, ".tar.gz")

    def has(self, build: Build) -> bool:
        """A quick look, which verifies nothing."""
        return all(self._path("builds", build.key, end).exists() for end in (".json", ".tar.gz"))

    def verified(self, build: Build) -> Artifact | None:
        key, archive = build.key, self.archive(build)
        try:
            receipt = Receipt.model_validate_json(self._path("builds", key, ".json").read_bytes())
            sound = file_sha256(archive) == receipt.sha256
        except (FileNotFoundError, ValidationError):
            return None
        return Artifact(archive, receipt) if sound else None

    def get(self, build: Build) -> Artifact:
        if artifact := self.verified(build):
            return artifact
        raise EdgeprovError(f"{build.key} is not in {self.root}; provision again, with all tags")

    def read(self, build: Build, name: str) -> bytes:
        """One file of a build's result."""
        return read_member(self.get(build).archive, name)

    def unpacked(self, root: Root | PythonEnvironment, say: Callable[[str], None]) -> Path:
        """Unpacked in place, and again if the cache has moved: scripts hold absolute paths."""
        folder = self._path("roots", root.key).resolve()
        whole = folder / ".unpacked-at"
        with locked(folder.with_name(f"{root.key}.lock")):
            if not whole.exists() or whole.read_text() != str(folder):
                say(f"downloading {root}")
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                root.unpack(folder)
                whole.write_text(str(folder))
        return folder

    def store(self, build: Build, result: Path) -> None:
        archive = self.archive(build)
        archive.parent.mkdir(parents=True, exist_ok=True)
        fresh = archive.with_suffix(".new")
        with fresh.open("wb") as file:
            unpacked_bytes = pack(result, file)
        fresh.replace(archive)
        receipt = Receipt(
            sha256=file_sha256(archive),
            unpacked_bytes=unpacked_bytes,
            needs=Needs.of(result),
            toolchain=build.toolchain.identity if build.toolchain else None,
            inputs=dict(build.inputs),
            commands=[str(command) for command in build.commands],
        )
        fresh.write_text(receipt.model_dump_json(indent=2))
        fresh.replace(self._path("builds", build.key, ".json"))


@dataclass(frozen=True)
class Lock:
    descriptor: int
    waited: bool


@contextlib.contextmanager
def locked(path: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[Lock]:
    """Hold a lock that the kernel frees when its holders end, however they end."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        waited = False
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            waited = True
            on_wait()
            fcntl.flock(file, fcntl.LOCK_EX)
        yield Lock(file.fileno(), waited)
