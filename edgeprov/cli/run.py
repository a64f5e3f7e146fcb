"""The `run` command: packing a user's program, and showing what came back."""

import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from elftools.common.exceptions import ELFError

from edgeprov.ansible_api.inventory import Lab
from edgeprov.ansible_api.playbook import PlayOptions
from edgeprov.builds import archive
from edgeprov.cli.common import display, outputs, play, result_folders
from edgeprov.platforms.abi import AbiRequirements
from edgeprov.results.report import BoardReport, Report
from edgeprov.steps.run import ARCHIVE, RunParams, folder_name
from edgeprov.util import user_files
from edgeprov.util.errors import InputError


@dataclass(frozen=True)
class Program:
    file: Path
    arguments: str
    other_files: list[Path]
    timeout_s: int


def main(lab: Lab, program: Program, *, output: str, dry_run: bool, as_json: bool) -> int:
    outputs.require_outside_inventory(lab, "output", Path(output or "results"))
    names = [folder_name(board.name) for board in lab.boards]
    with (
        result_folders.claimed(Path(output) if output else None, names, dry_run) as results,
        TemporaryDirectory(prefix="edgeprov-") as job,
        TemporaryDirectory(prefix="edgeprov-") as received,
    ):
        params = _pack(program, Path(job))
        options = PlayOptions(
            check=dry_run, params=params, attachments=Path(job), results=Path(received)
        )
        report = play.report("run", lab, options)
        for board, name in zip(report.boards, names, strict=True):
            _store(board, Path(received, name), results / name)
    return display.print_report(report, as_json, _show)


def _store(board: BoardReport, received: Path, folder: Path) -> None:
    """Store one board's results. If they do not fit, they stay among the temporary files."""
    if not board.run:
        return
    board.run.folder = str(folder)
    try:
        result_folders.fill(folder, received)
    except OSError as error:
        board.run.folder = shutil.move(str(received), mkdtemp(prefix="edgeprov-results-"))
        cause = (
            f"The results cannot be written to {folder}: {error.strerror}. Move them from "
            f"{board.run.folder} to a safe place."
        )
        board.status, board.error = "failed", "\n".join(filter(None, [board.error, cause]))


def _pack(program: Program, destination: Path) -> RunParams:
    try:
        command = [f"./{program.file.name}", *shlex.split(program.arguments)]
    except ValueError as error:
        raise InputError(f"--args: {error}. Quote the arguments as for a shell.") from error
    if not program.file.is_file():
        raise InputError(f"There is no file {program.file}. Name a program on this machine.")
    try:
        user_files.entries_at(program.file, *program.other_files)
    except ValueError as error:
        raise InputError(f"--send: {error}") from error
    with TemporaryDirectory(prefix="edgeprov-") as scratch:
        tree = Path(scratch)
        shutil.copyfile(program.file, tree / program.file.name)
        (tree / program.file.name).chmod(0o755)
        try:
            needs = AbiRequirements.of(tree)
        except ELFError as error:
            raise InputError(f"{program.file} is damaged ({error}). Build it again.") from error
        _copy(program.other_files, tree)
        with (destination / ARCHIVE).open("wb") as file:
            archive.pack(tree, file)
    return RunParams(command=command, timeout_s=program.timeout_s, needs=needs)


def _copy(paths: list[Path], tree: Path) -> None:
    """Copy files and folders. Links are followed, because the board may lack their targets."""
    for path in paths:
        if (copy := tree / (path.resolve() if path.is_dir() else path).name).exists():
            raise InputError(f"--send: Two files would be named {copy.name}. Rename one.")
        if path.is_dir():
            shutil.copytree(path, copy, ignore=shutil.ignore_patterns(*user_files.LEFT_OUT))
        else:
            shutil.copy(path, copy)


def _show(report: Report) -> None:
    for board in report.boards:
        lines = [f"would {change}" for change in board.changes if report.check]
        if ran := board.run:
            lines += ran.stdout.splitlines()
            lines += [f"stderr: {line}" for line in ran.stderr.splitlines()]
            subject = "The output and the files are" if ran.files else "The output is"
            lines.append(f"{subject} in {ran.folder}")
        display.show_lines(board.label, lines + display.error_lines(board) + board.notes)
