"""The controller's cache. Each key is built once, however many boards or runs ask at a time."""

import contextlib
import fcntl
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import BaseModel, ValidationError

from edgeprov.build.abi import Needs
from edgeprov.build.archive import pack
from edgeprov.build.recipe import Build
from edgeprov.build.root import Root, write_wrappers
from edgeprov.build.toolchain import Toolchain
from edgeprov.build.workshop import Workshop, default_jobs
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

    def has(self, build: Build) -> bool:
        """A quick look, which verifies nothing."""
        return all(self._path("builds", build.key, end).exists() for end in (".json", ".tar.gz"))

    def _verified(self, key: str) -> Artifact | None:
        archive = self._path("builds", key, ".tar.gz")
        try:
            receipt = Receipt.model_validate_json(self._path("builds", key, ".json").read_bytes())
            sound = file_sha256(archive) == receipt.sha256
        except (FileNotFoundError, ValidationError):
            return None
        return Artifact(archive, receipt) if sound else None

    def get(self, build: Build) -> Artifact:
        if artifact := self._verified(build.key):
            return artifact
        raise EdgeprovError(f"{build.key} is not in {self.root}; provision again, with all tags")

    def ensure(self, build: Build, say: Callable[[str], None], jobs: int | None = None) -> bool:
        """Make a build, whose needs must be here, unless a sound copy is. True if it was made."""
        if self._verified(build.key):
            return False
        with locked(self._path("locks", build.key), lambda: say("waiting for its build")) as lock:
            if self._verified(build.key):
                return False
            for prerequisite in build.prerequisites:
                prerequisite.require()
            log = self._path("logs", build.key, ".log")
            log.parent.mkdir(exist_ok=True)
            say(f"building, with its log in {log}" if build.commands else "preparing")
            folder = self._path("work", build.key)
            path = self.search_path(build.toolchain, folder, say)
            shop = Workshop(folder, log, self.downloads, path, jobs or default_jobs(), lock, say)
            for stale in (shop.out, *(folder / need.name for need in build.needs)):
                shutil.rmtree(stale, ignore_errors=True)
                stale.mkdir(parents=True)
            for need in build.needs:
                archive = self.get(need).archive
                subprocess.run(["tar", "-xf", archive, "-C", folder / need.name], check=True)
            build.make(shop)
            self.store(build, shop.out)
            shutil.rmtree(folder)
            return True

    def unpacked(self, root: Root, say: Callable[[str], None]) -> Path:
        folder, fresh = self._path("roots", root.key), self._path("roots", root.key, ".new")
        with locked(self._path("locks", root.key)):
            if not folder.exists():
                say(f"downloading {root}")
                shutil.rmtree(fresh, ignore_errors=True)
                fresh.mkdir(parents=True)
                root.unpack(fresh)
                fresh.rename(folder)
        return folder

    def search_path(
        self, toolchain: Toolchain | None, workspace: Path, say: Callable[[str], None]
    ) -> str:
        """A PATH that leads to a toolchain's compilers, for work in that folder."""
        folders = os.get_exec_path()
        if toolchain and toolchain.root:
            root = self.unpacked(toolchain.root, say)
            folders.insert(0, str(write_wrappers(root, (toolchain.cc, toolchain.cxx), workspace)))
        return os.pathsep.join(folders)

    def store(self, build: Build, result: Path) -> None:
        archive = self._path("builds", build.key, ".tar.gz")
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


@contextlib.contextmanager
def locked(path: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[int]:
    """Hold a lock that the kernel frees when its holders end, however they end."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            on_wait()
            fcntl.flock(file, fcntl.LOCK_EX)
        yield file.fileno()
