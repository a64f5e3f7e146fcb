"""The `bench` command: checking what is asked, running it, and storing the figures."""

import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from edgeprov.ansible_api.inventory import Lab
from edgeprov.ansible_api.playbook import PlayOptions
from edgeprov.builds.cache import Cache
from edgeprov.builds.resolver import ArtifactResolver
from edgeprov.builds.runner import BuildRunner
from edgeprov.cli import bench_tables
from edgeprov.cli.common import display, play
from edgeprov.cli.common.flags import listed
from edgeprov.cli.common.outputs import writable
from edgeprov.cli.common.play import require_engines
from edgeprov.models import external_data
from edgeprov.models.model import Model, trial_model
from edgeprov.results import exports
from edgeprov.results import junit as junit_xml
from edgeprov.results.history import Baseline, History
from edgeprov.results.report import BoardReport, Report
from edgeprov.steps.bench import MODEL_FOLDER, BenchParams
from edgeprov.util import file_locks
from edgeprov.util.errors import EdgeprovError, InputError

_CLUSTERS = ("big", "little", "all")


def parse_cores(text: str) -> str | list[int]:
    """Parse --cores: a cluster's name, or numbers as taskset takes them."""
    if (name := text.strip().lower()) in ("", *_CLUSTERS):
        return name
    numbers: set[int] = set()
    for word in listed(text) or [text]:
        found = re.fullmatch(r"([0-9]{1,3})(?:-([0-9]{1,3}))?", word)
        if not (found and (span := range(int(found[1]), int(found[2] or found[1]) + 1))):
            names = ", ".join(_CLUSTERS)
            raise InputError(f"--cores: {text!r} is not {names}, or numbers such as 0,4-5.")
        numbers.update(span)
    return sorted(numbers)


def main(
    lab: Lab,
    options: PlayOptions,
    params: BenchParams,
    *,
    file: str | None,
    against: str,
    tolerance: float,
    csv: str,
    junit: str,
    as_json: bool,
) -> int:
    require_engines(lab, params.engines)
    if file and params.models:
        raise InputError("Give a model file or --model, but not both.")
    model = trial_model(Path(file)) if file else None
    _require_models(lab, params)
    lab = lab.filtered(lambda board: any(params.variants(board)))
    csv_file, junit_file = _output_files(lab, csv, junit)
    history = History.of_lab(lab.folder)
    if not options.check:
        history.require_writable()
    earlier = history.entries()  # Read now, so that a damaged history costs no measurements.
    baseline = Baseline.named(against, earlier) if against else None
    if baseline and not any(baseline.has(BoardReport.of(board)) for board in lab.boards):
        raise InputError(
            f"--against: {against} has no measurement of these boards. Run bench without the flag."
        )
    with TemporaryDirectory(prefix="edgeprov-") as attachments:
        if file and model:
            if not options.check:
                _prepare(model, file)
            _attach(Path(file), Path(attachments, MODEL_FOLDER))
            params = params.model_copy(update={"file": Path(file).name})
        options = replace(options, params=params, attachments=Path(attachments))
        report = play.report("bench", lab, options)
    if options.check:
        return display.print_report(report, as_json, display.show_changes)
    if baseline:
        _compare(report, baseline, tolerance)
    report.history_run = history.add(report.boards)
    if csv_file:
        csv_file.write_text(exports.as_csv(report), encoding="utf-8", newline="")
    if junit_file:
        text = junit_xml.of_bench(report, compared=baseline is not None)
        junit_file.write_text(text, encoding="utf-8", newline="")
    regressed = any(each.regressed for board in report.boards for each in board.measurements)
    show = bench_tables.show_trial if file else bench_tables.show_measurements
    return display.print_report(report, as_json, show) or int(regressed)


def _prepare(model: Model, file: str) -> None:
    """Run the model on the controller, to refuse a broken file before any board is used."""
    cache = Cache.default()
    with display.progress("Running the model here"), file_locks.using_cache(cache.root, "bench"):
        try:
            BuildRunner(ArtifactResolver(cache)).ensure(model.build)
        except EdgeprovError as error:
            raise InputError(f"{file}: {error}") from error


def _attach(file: Path, folder: Path) -> None:
    """Link the model's files into the job's folder, which also reaches a worker."""
    folder.mkdir()
    for each in filter(None, [file, external_data.file_for(file)]):
        (folder / each.name).symlink_to(each.absolute())


def _output_files(lab: Lab, csv: str, junit: str) -> tuple[Path | None, Path | None]:
    csv_file = writable(lab, "csv", csv, exports.CSV_START) if csv else None
    junit_file = writable(lab, "junit", junit, junit_xml.START) if junit else None
    if csv_file and junit_file and csv_file.resolve() == junit_file.resolve():
        raise InputError(f"--csv and --junit both name {csv_file}. Name two files.")
    return csv_file, junit_file


def _require_models(lab: Lab, params: BenchParams) -> None:
    """Refuse a model that none of the selected engines can run."""
    usable = {
        v.engines[name].model[0] for board in lab.boards for name, v in params.variants(board)
    }
    for model in (model for model in params.models if model not in usable):
        causes = {
            f"{name}: {cause}": None
            for board in lab.boards
            for name in params.selected_engines(board)
            for cause in board.with_model(name, model).incompatibilities(name)
        }
        raise InputError(f"--model: No engine can take {model}. {' '.join(causes)}")


def _compare(report: Report, baseline: Baseline, tolerance: float) -> None:
    """Compare each measurement with the baseline. If none can be compared, the run fails."""
    for board in report.boards:
        baseline.compare(board, tolerance)
    if not any(each.comparison for board in report.boards for each in board.measurements):
        for board in (board for board in report.boards if board.status == "ok"):
            board.status = "failed"
            board.error = "Nothing could be compared. Name an earlier run of this engine and model."
