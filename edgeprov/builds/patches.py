"""The user's patch files: unified diffs, as `git diff` and `git format-patch` write them."""

import codecs
import hashlib
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from edgeprov.platforms.prerequisites import Prerequisite
from edgeprov.util import file_types
from edgeprov.util.errors import EdgeprovError

_PATCH = Prerequisite("patch", "patch")
_HUNK = re.compile(rb"^\+\+\+ .*\n@@ -[0-9].*\n?", re.MULTILINE)
_HUNK_HEADER = re.compile(rb"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")
_NEXT_PART = re.compile(rb"diff |--- |Index: |From [0-9a-f]{40}")
_WITHOUT_TEXT = re.compile(
    rb"(Binary files|Files|Symbolic links) .* and .* differ\r?$|GIT binary patch\r?$"
    rb"|Only in \S+: |\*\*\* \d+(,\d+)? \*\*\*\*|@@@ -\d"
)
"""What diff and git print for binary files, for files of one side only, and in other formats."""


class PatchError(EdgeprovError):
    """A patch does not apply. No other source is tried, because each has the same text."""


def read(file: Path) -> bytes:
    """Read a patch as git wrote it, so that no editor changes its pin. Raises ValueError.

    A patch is not decoded, because it must match its source byte for byte.
    """
    content = file.read_bytes().removeprefix(codecs.BOM_UTF8) if file.is_file() else b""
    if not (hunk := _HUNK.search(content)):
        found = file_types.explain(file, fix="Make it with `git diff --output=FILE`.")
        raise ValueError(f"{file} is not a unified diff in UTF-8. {found}")
    if hunk[0].endswith(b"\r\n"):  # Otherwise each CRLF is part of a line of the source.
        content = content.replace(b"\r\n", b"\n")
    if problem := next(_skipped_parts(content), None):
        raise ValueError(f"{file}, {problem}")
    return content.rstrip(b"\n") + b"\n"


def _skipped_parts(content: bytes) -> Iterator[str]:
    """Describe each change that `patch` would take for a comment, and skip without a word."""
    old_left = new_left = 0
    after_hunk = False
    for number, line in enumerate(content.split(b"\n"), start=1):
        if old_left > 0 or new_left > 0:
            old_left -= not line.startswith((b"+", b"\\"))
            new_left -= not line.startswith((b"-", b"\\"))
        elif counts := _HUNK_HEADER.match(line):
            old_left, new_left = (int(count or 1) for count in counts.groups())
            after_hunk = True
        elif _NEXT_PART.match(line):
            after_hunk = False
        elif _WITHOUT_TEXT.match(line):
            yield (
                f"line {number}: This change is not a unified diff of text, so it cannot be "
                "applied. Take it out, or give the changed tree as a `folder` source."
            )
        elif after_hunk and line.startswith((b"+", b"-")) and line.strip(b"- \r"):
            yield (
                f"line {number}: The line is outside its hunk, so it would not be applied. Make "
                "the patch again with `git diff`, and do not edit it."
            )


def pins(files: Sequence[Path]) -> list[str]:
    """Return the patches' part of a build key. Their order matters, and their names do not."""
    return [f"sha256:{hashlib.sha256(read(file)).hexdigest()}" for file in files]


def tools(files: Sequence[Path]) -> tuple[Prerequisite, ...]:
    return (_PATCH,) if files else ()


def apply(files: Sequence[Path], tree: Path) -> None:
    """Patch a source tree. A hunk may have moved, but all its lines must match."""
    flags = ["--unified", "--strip=1", "--fuzz=0", "--forward", "--batch", "--binary"]
    flags += ["--no-backup-if-mismatch", "--reject-file=-", f"--directory={tree}"]
    for file in files:
        done = subprocess.run([_PATCH.require(), *flags], input=read(file), capture_output=True)
        if done.returncode:
            lines = (done.stdout + done.stderr).decode(errors="replace").splitlines()
            cause = "\n  ".join(line for line in lines if not line.startswith(("|", "---")))
            raise PatchError(
                f"The patch {file} does not apply:\n  {cause}\n"
                "Make it with `git diff`, from the release that edgeprov builds."
            )
