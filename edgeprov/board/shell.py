"""Running the scripts of scripts/ on a board, each in one round trip."""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from edgeprov.errors import EdgeprovError

_SCRIPTS = Path(__file__).with_name("scripts")
_MARK = "@edgeprov\t"
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

Execute = Callable[[str, bytes, bool], tuple[int, str, str]]
"""Takes a command, its input and whether to become root. Gives the status, stdout and stderr."""


def printable(text: str) -> str:
    """Without control characters, since what a board says reaches terminals."""
    return _CONTROL.sub("", text)


class Reply:
    """A script's records."""

    def __init__(self, stdout: str) -> None:
        self._records: dict[str, list[str]] = defaultdict(list)
        for line in printable(stdout).split("\n"):
            if line.startswith(_MARK):
                kind, _, rest = line.removeprefix(_MARK).partition("\t")
                self._records[kind].append(rest)

    def lines(self, kind: str) -> list[str]:
        return self._records[kind]

    def text(self, kind: str) -> str:
        return "\n".join(self.lines(kind))

    def rows(self, kind: str, width: int) -> list[list[str]]:
        rows = (line.split("\t", width - 1) for line in self.lines(kind))
        return [row for row in rows if len(row) == width]


def script(name: str, arguments: Sequence[str]) -> str:
    """A script that stands alone, with its arguments quoted inside it."""
    library, body = ((_SCRIPTS / f"{part}.sh").read_text() for part in ("lib", name))
    return f"set -- {shlex.join(arguments)}\n{library}\n{body}"


@dataclass(frozen=True)
class Shell:
    execute: Execute
    machine: str = "the board"

    def run(self, name: str, *arguments: str, root: bool = False, data: bytes = b"") -> Reply:
        # The script travels on standard input, ahead of its data: Dropbear limits a command's
        # length, and input keeps ssh from opening a terminal. The braces keep a script that is
        # cut short from running.
        text = f"{{\n{script(name, arguments)}\nsay end true\n}}\n"
        count = text.count("\n")
        loader = (
            f'eval "$(n={count}; while [ $n -gt 0 ] && IFS= read -r line; '
            'do printf "%s\\n" "$line"; n=$((n - 1)); done)"'
        )
        # In a shell of its own: Ansible appends "&& ...", which would switch off set -e.
        command = shlex.join(["sh", "-c", loader])
        status, stdout, stderr = self.execute(command, text.encode() + data, root)
        reply = Reply(stdout)
        if status or not reply.lines("end"):
            said = printable(stderr).strip().split("\n")[-5:]
            cause = "\n".join(said) or f"it ended early, with status {status}"
            raise EdgeprovError(f"on {self.machine}, {name} failed: {cause}")
        return reply
