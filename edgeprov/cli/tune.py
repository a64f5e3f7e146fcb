"""The `tune` command: choosing one board of each kind, and saving its tunings in the lab."""

import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from edgeprov.ansible_api.inventory import Lab
from edgeprov.ansible_api.playbook import PlayOptions
from edgeprov.cli.common import display, play
from edgeprov.cli.common.play import require_engines
from edgeprov.config import tunings
from edgeprov.models.inputs import PICTURES, TENSORS
from edgeprov.results.measurements import Latency, Tuned, format_options, milliseconds
from edgeprov.results.report import Report
from edgeprov.steps.tune import INPUTS, TuneParams
from edgeprov.util.errors import InputError

_MOST_INPUTS = 200
"""Each input costs one process on the board, for each setting that is faster."""


def main(
    lab: Lab,
    options: PlayOptions,
    *,
    engines: list[str],
    budget_seconds: int,
    inputs: str,
    kernels_only: bool,
    as_json: bool,
) -> int:
    require_engines(lab, engines)
    params = TuneParams(
        engines=_one_of_each_kind(lab, engines),
        budget_seconds=budget_seconds,
        kernels_only=kernels_only,
    )
    lab = lab.filtered(lambda board: board.name in params.engines)
    with TemporaryDirectory(prefix="edgeprov-") as scratch:
        job, results = Path(scratch, "job"), Path(scratch, "results")
        (job / INPUTS).mkdir(parents=True)
        if inputs:
            for file in _input_files(Path(inputs)):
                shutil.copyfile(file, job / INPUTS / file.name)
        options = replace(options, params=params, attachments=job, results=results)
        report = play.report("tune", lab, options)
        for board, entry in zip(lab.boards, report.boards, strict=True):
            for each in entry.tunings:
                if each.file:
                    folder = tunings.folder_for(board.inventory_dir)
                    each.file = str(tunings.write(tunings.read_file(results / each.file), folder))
    return display.print_report(report, as_json, display.show_changes if options.check else _show)


def _one_of_each_kind(lab: Lab, wanted: list[str]) -> dict[str, list[str]]:
    """Choose the boards to tune on, each with its engines."""
    firsts: dict[str, tuple[str, str]] = {}
    for board in lab.boards:
        for name, engine in board.engines.items():
            if board.deployable and (name in wanted or not wanted):
                system = (board.profile.name, board.settings.virtual, board.assumed_abi.arch)
                firsts.setdefault(repr([system, engine, board.models(name)[0]]), (board.name, name))
    chosen: dict[str, list[str]] = {}
    for host, name in firsts.values():
        chosen.setdefault(host, []).append(name)
    return chosen


def _input_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"--inputs: There is no folder {folder}. Name one that holds the inputs.")
    suffixes = (*PICTURES, *TENSORS)
    files = [file for file in folder.glob("[!.]*") if file.suffix.lower() in suffixes]
    if not 0 < len(files) <= _MOST_INPUTS:
        raise InputError(
            f"--inputs: {folder} has {len(files)} files of {', '.join(suffixes)}. Name a folder "
            f"that has from 1 to {_MOST_INPUTS}."
        )
    return files


def _show(report: Report) -> None:
    for board in report.boards:
        for each in board.tunings:
            print(f"{board.label}: {each.engine} {each.model} on {each.device}")
            display.show_table(["setting", "outcome", "median", "first run", "why"], _rows(each))
            print(_conclusion(each), end="\n\n")
        if lines := display.error_lines(board) + board.notes:
            display.show_lines(board.label, lines)
    if any(board.virtual and board.tunings for board in report.boards):
        print(display.VIRTUAL_TIMINGS)


def _rows(found: Tuned) -> list[list[str]]:
    def figures(latency: Latency) -> list[str]:
        return [milliseconds(latency.median_ms), milliseconds(latency.first_run_ms)]

    rows = [
        [format_options(c.options), c.outcome, milliseconds(c.latency_ms), "", c.cause or ""]
        for c in found.candidates
    ]
    rows.append(["default", "", *figures(found.default)])
    if found.tuned:
        outcome = "confirmed" if found.file else "not confirmed"
        rows.append([f"tuned: {format_options(found.options)}", outcome, *figures(found.tuned)])
    return rows


def _conclusion(found: Tuned) -> str:
    untried = sum(each.outcome == "untried" and not each.cause for each in found.candidates)
    budget = f" A larger --budget would try {untried} more." if untried else ""
    if not (found.file and found.tuned):
        return f"No setting is clearly faster than the default, so nothing was changed.{budget}"
    shares = f"{found.tuned.median_ms / found.default.median_ms:.2f} of the default's time"
    if (first := found.tuned.first_run_ms) and (usual := found.default.first_run_ms):
        shares += f", and its first run {first / usual:.2f}"
    return (
        f"The tuned setting takes {shares}. "
        f"Its scores are within {found.max_error:.2g} on {found.inputs} inputs.{budget}\n"
        f"Review {found.file}. `edgeprov provision` applies it."
    )
