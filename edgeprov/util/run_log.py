"""The log file that each run keeps in the cache. Every lab has its own folder of them."""

import contextlib
import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from edgeprov.util import log, masking
from edgeprov.util.hashing import fingerprint
from edgeprov.util.paths import cache_folder

KEPT = 50
"""How many logs of a lab are kept."""
_NAME = re.compile(r"[0-9]{8}-[0-9]{6}-[0-9]+-[a-z]+\.log")
_HEADING = "edgeprov "
_FORMAT = "format: 2"
"""The second line of a log that leaves private text out. Those of release 0.2.0 do not have it."""
_IDENTITIES = "identities: "
_PRIVATE = 0o600


def append(file: Path, message: str) -> None:
    """Add a message with one write, because several processes share the file."""
    text = masking.without_quotes(masking.mask(message))
    entry = f"{datetime.now():%H:%M:%S} {text}\n".encode(errors="backslashreplace")
    with contextlib.suppress(OSError):  # A full disk must not fail the run.
        file.touch(mode=_PRIVATE)
        with file.open("ab", buffering=0) as stream:
            stream.write(entry)


def logs_of(lab_folder: Path) -> list[Path]:
    """List a lab's logs. The oldest is first."""
    files = sorted(_folder(lab_folder).glob("*.log"))
    return [file for file in files if _NAME.fullmatch(file.name) and _has_heading(file)]


def may_be_shared(file: Path) -> bool:
    """Whether a log was written without variables' values, and without users' other text."""
    with file.open(errors="replace") as stream:
        stream.readline()
        return stream.readline() == f"{_FORMAT}\n"


def read(file: Path) -> tuple[str, dict[str, list[str]]]:
    """Return a log's text, and the names and addresses of the hosts that its run knew."""
    heading, _, rest = file.read_text(errors="replace").partition(f"\n{_IDENTITIES}")
    identities, _, messages = rest.partition("\n")
    return f"{heading}\n{messages}", json.loads(identities or "{}")


def _folder(lab_folder: Path) -> Path:
    return cache_folder() / "logs" / f"lab-{fingerprint(str(lab_folder.resolve()))}"


def _has_heading(file: Path) -> bool:
    with contextlib.suppress(OSError), file.open("rb") as stream:
        return stream.read(len(_HEADING)) == _HEADING.encode()
    return False


@dataclass
class RunLog:
    """The file is made at the first message, so a command that does no work leaves none."""

    command: str
    description: str
    """The release and the flags."""
    lab_folder: Path
    identities: dict[str, list[str]] = field(default_factory=dict)
    """The words that identify the lab, by their kind. A support file must not have them."""
    file: Path | None = None

    def add_identities(self, kind: str, words: Iterable[str]) -> None:
        self.identities[kind] = list(dict.fromkeys([*self.identities.get(kind, []), *words]))

    def open(self) -> Path | None:
        """Return the file. None if the cache cannot be written."""
        if not self.file:
            name = f"{datetime.now():%Y%m%d-%H%M%S}-{os.getpid()}-{self.command}.log"
            with contextlib.suppress(OSError):
                self._create(_folder(self.lab_folder) / name)
        return self.file

    def _create(self, file: Path) -> None:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        description = masking.mask(self.description).replace("\n", " ")
        lines = [_HEADING + description, _FORMAT, _IDENTITIES + json.dumps(self.identities)]
        file.touch(mode=_PRIVATE)
        file.write_text("\n".join(lines) + "\n", errors="backslashreplace")
        self.file = file
        for old in logs_of(self.lab_folder)[:-KEPT]:
            old.unlink(missing_ok=True)

    def write(self, message: str) -> None:
        if file := self.open():
            append(file, message)


current: RunLog | None = None
"""The log of the command that this process runs."""


def start(command: str, given: Mapping[str, Any]) -> None:
    """Prepare the log of a command that was given these flags."""
    global current
    # The values of these two flags may be secret.
    flags = {k: "..." if k in ("extra_vars", "args") else v for k, v in given.items() if v}
    words = " ".join(f"{name}={value}" for name, value in flags.items())
    inventory = Path(given.get("inventory") or "inventory")
    lab_folder = inventory.parent if inventory.is_file() else inventory
    current = RunLog(command, f"{version('edgeprov')}: {command} {words}", lab_folder)
    log.details.verbose = bool(given.get("verbose"))
    log.keep_with(current.write)


def end(message: str, only_if_open: bool) -> str | None:
    """Write the last message, and return the log's path if there is a log."""
    if not current or (only_if_open and not current.file):
        return None
    current.write(message)
    return str(current.file) if current.file else None
