"""A bundle: one zip file with all that a lab's boards get."""

import contextlib
import functools
import shutil
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import IO, Literal

from pydantic import BaseModel

from edgeprov.build.stores import Store
from edgeprov.build.toolchain import Controller

_MANIFEST = "bundle.json"


class Manifest(BaseModel):
    version: Literal[1] = 1
    edgeprov: str
    controller: Controller
    """Keys depend on it. So whoever uses the bundle plans as that machine did."""


@dataclass(frozen=True)
class Bundle(Store):
    path: Path
    manifest: Manifest = field(compare=False)

    def __str__(self) -> str:
        return str(self.path)

    @classmethod
    @functools.cache
    def at(cls, path: Path) -> "Bundle":
        """Read once, however many boards name it."""
        try:
            with zipfile.ZipFile(path) as archive:
                return cls(path, Manifest.model_validate_json(archive.read(_MANIFEST)))
        except (zipfile.BadZipFile, OSError, KeyError, ValueError) as error:
            raise ValueError(
                f"{path} is not a whole bundle, or is of a newer format. Copy it again, or make "
                "one with `edgeprov bundle`"
            ) from error

    @classmethod
    def create(cls, path: Path, controller: Controller) -> "Bundle":
        manifest = Manifest(edgeprov=version("edgeprov"), controller=controller)
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(_member(_MANIFEST), manifest.model_dump_json(indent=2))
        return cls(path, manifest)

    @contextlib.contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        try:
            with zipfile.ZipFile(self.path) as archive:
                if name not in archive.namelist():
                    raise FileNotFoundError(name)
                with archive.open(name) as file:
                    yield file
        except zipfile.BadZipFile as error:
            raise OSError(f"it is damaged: {error}") from error

    def write(self, name: str, content: IO[bytes], size: int) -> None:
        with zipfile.ZipFile(self.path, "a") as archive:
            if name not in archive.namelist():
                with archive.open(_member(name, size), "w") as file:
                    shutil.copyfileobj(content, file)


def _member(name: str, size: int = 0) -> zipfile.ZipInfo:
    """Undated, so that equal bundles are equal bytes."""
    member = zipfile.ZipInfo(name)
    member.file_size, member.external_attr = size, 0o644 << 16
    return member
