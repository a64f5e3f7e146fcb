"""Checking a command's output files before its work starts, so that no result is lost."""

from collections.abc import Callable
from pathlib import Path

from edgeprov.ansible_api.inventory import Lab
from edgeprov.cli.common.flags import refuse_blank
from edgeprov.config import lockfile
from edgeprov.results import junit
from edgeprov.results.history import History
from edgeprov.results.report import Report
from edgeprov.util.errors import InputError

_START_BYTES = 4096


def writable(lab: Lab, flag: str, name: str | Path, signature: str) -> Path:
    """Refuse a file that exists, unless it is empty or its start holds this kind's signature."""
    if (file := Path(name)).is_dir() or not file.parent.is_dir():
        raise InputError(
            f"--{flag}: {name} is a folder, or its folder does not exist. "
            "Give the path of a file in an existing folder."
        )
    require_outside_inventory(lab, flag, file)
    reserved = (lockfile.path_for(lab.folder), History.of_lab(lab.folder).file)
    if file.resolve() in (path.resolve() for path in reserved):
        raise InputError(f"--{flag}: {name} is one of the lab's own files. Name another file.")
    if file.is_file():
        with file.open("rb") as existing:
            start = existing.read(_START_BYTES)
        if start and signature.encode() not in start:
            raise InputError(
                f"--{flag}: {name} exists, and is not an earlier output of this kind. Name another "
                "file, or delete that one."
            )
    return file


def require_outside_inventory(lab: Lab, flag: str, path: Path) -> None:
    """Refuse a path in the inventory, where Ansible would read the file as a list of hosts."""
    if path.resolve().is_relative_to(lab.inventory.resolve()):
        raise InputError(f"--{flag}: {path} is part of the inventory. Name a path outside it.")


def junit_writer(
    lab: Lab, name: str | None, command: str, dry_run: bool
) -> Callable[[Report], None]:
    """Check the file of --junit, and return the function that writes a report to it."""
    refuse_blank("junit", name)
    file = writable(lab, "junit", name, junit.START) if name else None

    def write(report: Report) -> None:
        if file and not dry_run:
            file.write_text(junit.of_smoke_tests(report, command), encoding="utf-8", newline="")

    return write
