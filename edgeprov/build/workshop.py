"""Where a build is made: a folder that outlives an interruption, and a log."""

import functools
import json
import os
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from edgeprov.build.recipe import Command
from edgeprov.build.workbench import Bench
from edgeprov.drafts import draft_of
from edgeprov.errors import EdgeprovError
from edgeprov.sources.base import PinnedFile, Source
from edgeprov.sources.choice import first_at_hand, first_available

SOURCE = "source"
"""The folder of a build's source tree."""

_USED = "sources-used.json"
_ERROR = re.compile(
    r"^(CMake Error.*\n.*|.*(\berror: |undefined reference|^ERROR|Error ?: |\*\*\* ).*)$",
    re.MULTILINE,
)


class CommandError(EdgeprovError):
    def __init__(self, output: str, log: Path) -> None:
        super().__init__(f"{first_error(output)}\nThe whole log: {log}")
        self.output = output


@dataclass(frozen=True)
class Workshop:
    folder: Path
    """Holds the unpacked result of each needed build, under that build's name."""
    log: Path
    downloads: Path
    objects: Path
    """Where builds may keep object files for one another."""
    say: Callable[[str], None]
    open_bench: Callable[[], Bench]

    @functools.cached_property
    def bench(self) -> Bench:
        return self.open_bench()

    @property
    def out(self) -> Path:
        """What a build leaves here is its result."""
        return self.folder / "out"

    @property
    def source(self) -> Path:
        return self.folder / SOURCE

    @property
    def sources_used(self) -> dict[str, str]:
        """As in a Provenance."""
        record = self.folder / _USED
        return dict(json.loads(record.read_text())) if record.exists() else {}

    def _note(self, source: Source, content: str) -> None:
        with draft_of(self.folder / _USED) as draft:
            draft.write_text(json.dumps(self.sources_used | {source.pin: content}))

    def fetch(self, sources: Sequence[PinnedFile], setting: str) -> Path:
        file = first_at_hand(sources, self.downloads, setting, self.say)
        self._note(file, file.pin)
        return file.place(self.downloads)

    def checkout(
        self,
        sources: Sequence[Source],
        setting: str,
        prepare: Callable[[Path], object] = lambda tree: None,
        into: str = SOURCE,
    ) -> None:
        """Get a source tree, unless it is here from before.

        `prepare` checks and patches a fresh tree. If it raises SourceError, the next is tried.
        """
        tree, fresh = self.folder / into, self.folder / f"{into}.new"

        def take(source: Source) -> None:
            shutil.rmtree(fresh, ignore_errors=True)
            content = source.checkout(fresh, self.downloads)
            prepare(fresh)
            self._note(source, content)
            fresh.rename(tree)

        if not tree.exists():
            first_available(sources, take, setting, self.say)

    def run(self, command: Command, watch: Callable[[str], None] | None = None) -> str:
        """Run a command into the log and return its output. `watch` sees the output so far."""
        with self.log.open("a") as log, self.log.open(errors="replace") as reader:
            print(f"$ {command}", file=log, flush=True)
            reader.seek(0, os.SEEK_END)
            output = ""
            for status in self.bench.execute(command, self.log):
                output += reader.read()
                if status:
                    raise CommandError(output, self.log)
                if watch:
                    watch(output)
        return output


def first_error(output: str) -> str:
    """The line that says why a build failed. Later errors are usually its consequences."""
    found = _ERROR.search(output)
    line = " ".join(found[0].split()) if found else output.strip().rpartition("\n")[2]
    if "Killed" in line and "cc1" in line:
        return f"{line}\nThe compiler ran out of memory: lower edgeprov_build_jobs."
    return line
