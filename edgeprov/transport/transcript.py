"""Writing the scripts that run on a machine, and their replies, in a form that people can read."""

import shlex
from collections.abc import Iterable, Mapping, Sequence

from rich import filesize

from edgeprov.util import masking

_PRIVATE_RECORDS = ("env.sh", "manifest.json", "manifest", "text", "variable", "assignment")
"""These hold the board's environment, whose secrets may be in no vault any more."""
_MOST_LINES = 100
_MOST_CHARACTERS = 300


def of_call(script: str, arguments: Sequence[str], *, root: bool, input_bytes: int) -> str:
    words = [_shortened(argument) for argument in arguments]
    if script == "write_files":  # Each third argument after the prefix is a file's content.
        words[3::3] = ["CONTENT"] * len(words[3::3])
    prompt = "root#" if root else "$"
    data = f" < {filesize.decimal(input_bytes)}" if input_bytes else ""
    return f"{prompt} {script} {shlex.join(words)}{data}"


def of_script(script: str, text: str) -> str:
    return _block(f"The script {script}:", (f"| {line}" for line in text.splitlines()))


def of_reply(records: Mapping[str, list[str]], payload_bytes: int, seconds: float) -> str:
    lines = []
    for kind, texts in records.items():
        shown = [] if kind in _PRIVATE_RECORDS else texts[:_MOST_LINES]
        lines += [f"{kind}: {_shortened(text)}".replace("\t", "  ") for text in shown]
        if len(shown) < len(texts):
            lines.append(f"{kind}: ({len(texts) - len(shown)} lines are left out)")
    if payload_bytes:
        lines.append(f"data: {filesize.decimal(payload_bytes)}")
    return _block(f"The reply, after {seconds:.1f} s:", lines)


def of_failure(status: int, stderr: str) -> str:
    lines = stderr.splitlines()[-_MOST_LINES:]
    return _block(f"The script failed with status {status}:", map(_shortened, lines))


def _block(heading: str, lines: Iterable[str]) -> str:
    return "\n    ".join([heading, *lines])


def _shortened(text: str) -> str:
    """Make a text one short line. It is masked first, because a part of a secret would not be."""
    line = masking.mask(text).replace("\n", " ")
    return line if len(line) <= _MOST_CHARACTERS else f"{line[:_MOST_CHARACTERS]}..."
