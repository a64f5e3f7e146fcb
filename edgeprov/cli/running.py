"""The `run` task: packing a user's program, and showing what came back."""

import shlex
import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from elftools.common.exceptions import ELFError

from edgeprov import limits
from edgeprov.build import archive
from edgeprov.build.abi import Needs
from edgeprov.cli import display, playbook
from edgeprov.config.inventory import Lab
from edgeprov.errors import InputError
from edgeprov.report import Report
from edgeprov.steps import running


@dataclass(frozen=True)
class Request:
    program: Path
    arguments: str
    beside: list[Path]
    seconds: int
    output: str


def run(lab: Lab, request: Request, dry: bool, as_json: bool) -> int:
    output = Path(request.output or f"results/{datetime.now():%Y-%m-%d_%H.%M.%S}")
    folders = {board.name: output / running.folder_name(board.name) for board in lab.boards}
    if taken := next(
        (path for path in folders.values() if path.exists() or output.is_file()), None
    ):
        raise InputError(
            f"--output: {output if output.is_file() else taken} exists; name a new folder"
        )
    with TemporaryDirectory(prefix="edgeprov-") as packed:
        program = _pack(request, Path(packed))
        options = playbook.Options(dry, order=program, attachments=Path(packed), results=output)
        report = playbook.report(lab, options, "run")
    for board in report.boards:
        if board.run:
            board.run.folder = str(folders[board.name])
    return display.conclude(report, as_json, _show)


def _pack(request: Request, destination: Path) -> running.Program:
    try:
        command = [f"./{request.program.name}", *shlex.split(request.arguments)]
    except ValueError as error:
        raise InputError(f"--args: {error}. Quote them as for a shell") from error
    if not request.program.is_file():
        raise InputError(f"there is no file {request.program}; name a program on this machine")
    with TemporaryDirectory(prefix="edgeprov-") as scratch:
        tree = Path(scratch)
        shutil.copyfile(request.program, tree / request.program.name)
        (tree / request.program.name).chmod(0o755)
        try:
            needs = Needs.of(tree)
        except ELFError as error:
            raise InputError(f"{request.program} is damaged ({error}); build it again") from error
        program = running.Program(command=command, seconds=request.seconds, needs=needs)
        _copy(request.beside, tree)
        with (destination / running.ARCHIVE).open("wb") as file:
            archive.pack(tree, file)
    return program


def _copy(paths: list[Path], tree: Path) -> None:
    """Links are followed, since what they lead to may not be on the board."""
    total = sum(file.stat().st_size for file in tree.iterdir())
    for path in paths:
        if not path.exists():
            raise InputError(f"--send: there is no {path}")
        files = (file for file in (path, *path.rglob("*")) if file.is_file())
        if (total := total + sum(file.stat().st_size for file in files)) > limits.ARCHIVE_BYTES:
            limit = limits.size(limits.ARCHIVE_BYTES)
            raise InputError(f"--send: with {path}, that is past the limit of {limit}; send less")
        if (copy := tree / (path.resolve() if path.is_dir() else path).name).exists():
            raise InputError(f"--send: two things would be named {copy.name}; rename one")
        if path.is_dir():
            shutil.copytree(path, copy)
        else:
            shutil.copy(path, copy)


def _show(report: Report) -> None:
    for board in report.boards:
        lines = [f"would {change}" for change in board.changes if report.check]
        if ran := board.run:
            lines += [*ran.stdout.splitlines(), *(f"stderr: {x}" for x in ran.stderr.splitlines())]
            lines += [f"its output{' and files' * bool(ran.files)}: {ran.folder}"]
        lines += [f"{board.status}: {board.error}"] if board.error else []
        display.show_lines(board.label, [*lines, *board.notes])
