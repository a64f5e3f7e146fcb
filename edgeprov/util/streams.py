"""A command's standard input, read in chunks. An archive can be larger than the memory."""

import contextlib
import functools
import os
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO

from edgeprov.util import limits
from edgeprov.util.errors import TooLargeError

_CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Stream:
    size: int
    chunks: Callable[[], Iterator[bytes]]
    """Each call starts from the beginning, so that a command can be repeated."""

    @classmethod
    def of_bytes(cls, content: bytes) -> "Stream":
        return cls(len(content), lambda: iter([content]))

    @classmethod
    def of_file(cls, path: Path) -> "Stream":
        def chunks() -> Iterator[bytes]:
            with path.open("rb") as file:
                yield from chunks_of(file)

        return cls(path.stat().st_size, chunks)

    def __add__(self, other: "Stream") -> "Stream":
        return Stream(self.size + other.size, lambda: chain(self.chunks(), other.chunks()))

    def read_all(self) -> bytes:
        return b"".join(self.chunks())

    def write_to(self, pipe: IO[bytes]) -> None:
        """Write all chunks, unless the reader exits first. Its exit status then gives the cause."""
        with contextlib.suppress(BrokenPipeError):
            for chunk in self.chunks():
                pipe.write(chunk)


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(functools.partial(file.read, _CHUNK_BYTES), b"")


def run(command: Sequence[str], stdin: Stream) -> subprocess.CompletedProcess[bytes]:
    """Run a command with that input, and capture its output."""
    read_end, write_end = os.pipe()

    def feed() -> None:
        with contextlib.suppress(BrokenPipeError), os.fdopen(write_end, "wb") as pipe:
            stdin.write_to(pipe)

    with ThreadPoolExecutor(1) as pool:
        feeding = pool.submit(feed)
        with os.fdopen(read_end, "rb") as pipe:
            done = subprocess.run(command, stdin=pipe, capture_output=True)
        feeding.result()
    return done


def copy_at_most(limit: int, chunks: Iterable[bytes], file: IO[bytes]) -> None:
    """Append to a file, and stop before it grows beyond the limit."""
    for chunk in chunks:
        require_at_most(limit, file.tell() + len(chunk))
        file.write(chunk)


def require_at_most(limit: int, file_bytes: int) -> None:
    if file_bytes > limit:
        raise TooLargeError(f"The file is larger than the limit of {limits.size(limit)}.")
