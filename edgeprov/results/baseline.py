"""The earlier run that `--against` names."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from edgeprov.config.problems import explain
from edgeprov.results.history import Entry
from edgeprov.results.report import BoardReport, Report
from edgeprov.util import documents, file_types, limits
from edgeprov.util.errors import InputError


@dataclass(frozen=True)
class Baseline:
    entries: Sequence[Entry]
    """If there are several for one engine and model, the last one is used."""
    file: str = ""

    @classmethod
    def named(cls, name: str, history: Sequence[Entry]) -> "Baseline":
        if name.lower() == "last":
            return cls(history)
        if not name.isdecimal():
            return cls(_of_file(Path(name)), name)
        if not (entries := [entry for entry in history if str(entry.run) == name.lstrip("0")]):
            known = f"The last run is {history[-1].run}." if history else "It is empty."
            raise InputError(f"--against: The history has no run {name}. {known}")
        return cls(entries)

    def has(self, board: BoardReport) -> bool:
        return any(entry.is_of(board) for entry in self.entries)

    def compare(self, board: BoardReport, share: float) -> None:
        earlier = {e.measurement.subject: e for e in self.entries if e.is_of(board)}
        # An engine that has fallen back to the CPU is compared with what it did before that.
        own_runs = {
            e.measurement.subject[:2]: e
            for e in self.entries
            if e.is_of(board) and not e.measurement.is_cpu_baseline
        }
        for each in (each for each in board.measurements if not each.failure):
            own_run = None if each.is_cpu_baseline else own_runs.get(each.subject[:2])
            if entry := own_run or earlier.get(each.subject):
                name = self.file or f"run {entry.run}"
                each.comparison = each.against(entry.measurement, name, share)
            else:
                board.notes.append(f"{each.title} has no earlier measurement to compare with.")


def _of_file(file: Path) -> list[Entry]:
    advice = "Give a run's number, `last`, or a file that `bench --json` printed."
    if not file.is_file():
        raise InputError(f"--against: There is no file {file}. {advice}")
    not_a_report = f"--against: {file} is not a report of bench."
    budget = documents.Budget(file, limits.BASELINE_VALUES, limits.BASELINE_BYTES)
    try:
        report = Report.model_validate(documents.load_json(file, budget))
    except ValidationError as error:
        key, path, cause = next(explain(error))
        cause = ": ".join(filter(None, [key + path, cause]))
        raise InputError(f"{not_a_report} {cause} {advice}") from error
    except ValueError as error:
        if file_types.of(file) == file_types.LFS_POINTER:
            raise InputError(f"{not_a_report} {file_types.explain(file)}") from error
        raise InputError(f"{not_a_report} It is not valid JSON: {error}. {advice}") from error
    return [
        Entry(report.history_run or 0, "", board.name, board.profile, board.virtual, each)
        for board in report.boards
        for each in board.measurements
        if not each.failure
    ]
