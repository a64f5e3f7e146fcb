"""The base classes of sources: any tree of files, and a single file with a known hash."""

import contextlib
import logging
import subprocess
import textwrap
from abc import abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar, Self, TypeVar

from edgeprov.platforms.prerequisites import Prerequisite
from edgeprov.util import file_types, limits, masking
from edgeprov.util.atomic_write import SCRATCH_PREFIX
from edgeprov.util.errors import EdgeprovError, TooLargeError
from edgeprov.util.fields import Sha256, StrictModel
from edgeprov.util.hashing import file_sha256

logger = logging.getLogger(__name__)

S = TypeVar("S", bound="Source")
R = TypeVar("R")


class SourceError(EdgeprovError):
    """One source could not be used. An alternative source may work."""


def run(*command: str | Path, env: dict[str, str] | None = None) -> str:
    """Run a program and return its output. Its error output becomes a SourceError."""
    done = subprocess.run(
        command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        raise SourceError(masking.without_logins(" ".join(done.stderr.split())))
    return done.stdout.strip()


def first_that_works(sources: Sequence[S], fetch: Callable[[S], R]) -> R:
    """Call `fetch` on each source until one works, and return that result.

    If none works, those that timed out get a second try. The error has a line for each source.
    """
    failures: dict[str, str] = {}
    queue = [(source, True) for source in sources]
    while queue:
        source, may_retry = queue.pop(0)
        logger.info("getting %s", source)
        try:
            return fetch(source)
        except (SourceError, TooLargeError, OSError) as error:
            failures[str(source)] = "\n" + textwrap.indent(f"{source}: {error}", "  ")
            logger.info("skipping %s: %s", source, error)
            if may_retry and isinstance(error, TimeoutError):
                queue.append((source, False))
    raise SourceError(f"No source could be used:{''.join(failures.values())}")


def refuse_placeholder(file: Path, subject: str) -> None:
    """Refuse a source that has something such as a Git LFS pointer in place of a needed file."""
    if file_types.is_placeholder(file):
        raise SourceError(file_types.explain(file, subject))


class Source(StrictModel):
    @property
    @abstractmethod
    def pin(self) -> str:
        """The text that identifies the content, wherever it is kept. It goes into build keys."""

    @property
    def may_move(self) -> bool:
        """Whether the pin is only a name, such as a tag, whose content can change."""
        return False

    def resolve(self) -> str:
        """Return the pin of the content that the source has today."""
        return self.pin

    @property
    def prerequisites(self) -> list[Prerequisite]:
        return []

    def with_apt_mirror(self, mirror: str | None) -> Self:
        """Return the same source for a board that has this edgeprov_apt_mirror."""
        return self

    @abstractmethod
    def checkout(self, folder: Path, downloads: Path) -> str:
        """Create the folder with the verified tree in it. Returns the pin of its content."""


class PinnedFile(Source):
    """A file that is known by its hash. As a tree, it is a tar archive or a Debian package."""

    sha256: Sha256

    @property
    def pin(self) -> str:
        return f"sha256:{self.sha256}"

    def cache_path(self, downloads: Path) -> Path:
        return downloads / self.sha256

    def cached(self, downloads: Path) -> Path | None:
        """Return the cached copy, if there is one with the right hash."""
        copy = self.cache_path(downloads)
        if not (copy.exists() and file_sha256(copy) == self.sha256):
            return None
        copy.touch()  # `gc` keeps what was used recently.
        return copy

    @abstractmethod
    def fetch(self, downloads: Path) -> Path:
        """Return the verified file. It is downloaded only if the cache has no valid copy."""

    def checkout(self, folder: Path, downloads: Path) -> str:
        archive = self.fetch(downloads)
        with TemporaryDirectory(dir=folder.parent) as scratch:
            unpacked = Path(scratch, "tree")
            unpacked.mkdir()
            _unpack(archive, unpacked)
            entries = list(unpacked.iterdir())
            wrapped = len(entries) == 1 and entries[0].is_dir() and not entries[0].is_symlink()
            (entries[0] if wrapped else unpacked).rename(folder)
        return self.pin


class DownloadedFile(PinnedFile):
    """A pinned file that has one address. An interrupted download continues in the next run."""

    most_bytes: ClassVar[int] = limits.DOWNLOAD_BYTES

    @abstractmethod
    def download(self, destination: Path) -> None:
        """Write the file, unverified. The destination may hold its start, from an earlier try."""

    def fetch(self, downloads: Path) -> Path:
        if cached := self.cached(downloads):
            return cached
        downloads.mkdir(parents=True, exist_ok=True)
        unfinished = downloads / f"{SCRATCH_PREFIX}{self.sha256}"
        with TemporaryDirectory(dir=downloads, prefix=SCRATCH_PREFIX) as scratch:
            fresh = Path(scratch, "download")
            with contextlib.suppress(FileNotFoundError):
                unfinished.rename(fresh)  # So only one process continues it.
            is_resumed = fresh.exists()
            try:
                self.download(fresh)
            except (SourceError, OSError, KeyboardInterrupt):
                if fresh.exists() and fresh.stat().st_size:
                    fresh.replace(unfinished)
                raise
            if (found := file_sha256(fresh)) == self.sha256:
                return fresh.replace(self.cache_path(downloads))
            cause = f"The file's sha256 is {found}, not the declared {self.sha256}."
            if file_types.is_placeholder(fresh):
                cause += f" {file_types.explain(fresh)}"
        if is_resumed:  # Its start may have come from a source that has another file.
            return self.fetch(downloads)
        raise SourceError(cause)


def _unpack(archive: Path, folder: Path) -> None:
    refuse_placeholder(archive, "The file")  # tar takes a short file for an empty archive.
    try:
        if file_types.of(archive) == file_types.DEBIAN_PACKAGE:
            run("dpkg-deb", "--extract", archive, folder)
        else:  # GNU tar keeps each member inside the folder. Python's tarfile cannot before 3.11.4.
            run("tar", "--extract", "--no-same-owner", "--file", archive, "--directory", folder)
    except SourceError as error:
        found = file_types.explain(archive, fix="Give a complete tar archive or Debian package.")
        raise SourceError(f"The file cannot be unpacked ({error}). {found}") from error
