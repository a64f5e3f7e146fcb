"""A lab's measurements, in SQLite. Every later release must read them."""

import contextlib
import os
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from edgeprov.config import lockfile
from edgeprov.results.measurements import Measurement
from edgeprov.results.report import BoardReport
from edgeprov.util import dates
from edgeprov.util.errors import InputError

_VERSION = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS runs (id INTEGER PRIMARY KEY AUTOINCREMENT, date TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS measurements (
    run INTEGER NOT NULL REFERENCES runs, board TEXT NOT NULL, profile TEXT NOT NULL,
    is_virtual INTEGER NOT NULL, json TEXT NOT NULL
);
PRAGMA user_version = {_VERSION};
COMMIT;
"""


@dataclass(frozen=True)
class Entry:
    run: int
    date: str
    board: str
    profile: str
    virtual: bool
    measurement: Measurement

    def is_of(self, board: BoardReport) -> bool:
        """Whether this is the same board. A name may have passed to another kind of board."""
        same_kind = self.profile == board.profile and self.virtual == board.virtual
        return self.board == board.name and same_kind


def results_folder(inventory_dir: Path) -> Path:
    return lockfile.path_for(inventory_dir).with_name("results")


@dataclass(frozen=True)
class History:
    file: Path

    @classmethod
    def of_lab(cls, inventory_dir: Path) -> "History":
        return cls(results_folder(inventory_dir) / "history.sqlite")

    def entries(self) -> list[Entry]:
        """Read every measurement, oldest first."""
        if not self.file.exists():
            return []
        query = """SELECT id, date, board, profile, is_virtual, json
                   FROM measurements JOIN runs ON run = id ORDER BY id, measurements.rowid"""
        with self._open() as database:
            return [
                Entry(run, date, board, profile, bool(virtual), Measurement.model_validate_json(it))
                for run, date, board, profile, virtual, it in database.execute(query)
            ]

    def require_writable(self) -> None:
        """Check before measuring, so that no figures are lost. SQLite writes to the folder too."""
        folder = self.file.parent if self.file.parent.exists() else self.file.parent.parent
        for path in (folder, self.file):
            if path.exists() and not os.access(path, os.W_OK):
                raise InputError(
                    f"bench keeps its figures in {self.file}, and cannot write to {path}. "
                    "Make that writable for this user."
                )
        if not folder.is_dir():
            raise InputError(f"bench keeps its figures in {self.file}. Rename the file {folder}.")

    def add(self, boards: Sequence[BoardReport]) -> int | None:
        """Store a run, and return its number. A run that measured nothing is not stored."""
        rows = [
            (board.name, board.profile, board.virtual, each.model_dump_json(exclude={"comparison"}))
            for board in boards
            for each in board.measurements
            if not each.failure
        ]
        if not rows:
            return None
        self.file.parent.mkdir(exist_ok=True)
        with self._open() as database:
            date = dates.now()
            run = database.execute("INSERT INTO runs (date) VALUES (?)", [date]).lastrowid
            numbered = [(run, *row) for row in rows]
            database.executemany("INSERT INTO measurements VALUES (?, ?, ?, ?, ?)", numbered)
        return run

    @contextlib.contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """Open the database for one transaction."""
        try:
            with contextlib.closing(sqlite3.connect(self.file, timeout=60)) as database, database:
                [version] = database.execute("PRAGMA user_version").fetchone()
                if version > _VERSION:
                    raise InputError(f"{self.file} has format {version}. Upgrade edgeprov.")
                if not version:
                    database.executescript(_SCHEMA)
                yield database
        except (sqlite3.Error, ValidationError) as error:
            cause = error if isinstance(error, sqlite3.Error) else "A measurement is damaged"
            raise InputError(f"{self.file}: {cause}. Restore the file, or move it away.") from error
