"""Exporting a run of `bench` as CSV, for a spreadsheet."""

import csv
import io
import json

from edgeprov.results.measurements import Latency, Measurement
from edgeprov.results.report import Report

_COLUMNS = (
    "run", "board", "virtual", "profile", "engine", "model", "target", "device", "driver",
    *(name for name in Latency.model_fields if name != "rounds_ms"),
    "peak_memory_kib", "max_celsius", "throttled", "generation", "tuned", "settings",
    "earlier_ms", "verdict", "error", "min_clock_mhz", "max_clock_mhz", "accelerator_percent",
    "max_error",
)  # fmt: skip
CSV_START = '"run","board","virtual"'
"""This text identifies an earlier output, which may be overwritten."""
_STARTS_A_FORMULA = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def as_csv(report: Report) -> str:
    out = io.StringIO()
    writer = csv.DictWriter(out, _COLUMNS, extrasaction="ignore", quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for board in report.boards:
        shared = {"run": report.history_run, "board": board.name, "profile": board.profile}
        rows = [*map(_row, board.measurements)]
        rows += [{"engine": name, "error": reason} for name, reason in board.refusals.items()]
        if board.error:
            rows.append({"error": board.error})
        for row in rows:
            cells = shared | {"virtual": board.virtual} | row
            writer.writerow({column: _cell(value) for column, value in cells.items()})
    return out.getvalue()


def _row(each: Measurement) -> dict[str, object]:
    seen = each.conditions
    return {
        **dict(each),
        **dict(each.latency),
        **dict(each.comparison or {}),
        "error": each.failure,
        "settings": json.dumps(each.settings),
        "peak_memory_kib": seen.peak_memory_kib,
        "max_celsius": seen.celsius and seen.celsius[1],
        "throttled": bool(seen.throttled),
        "min_clock_mhz": seen.accelerator_mhz and seen.accelerator_mhz[0],
        "max_clock_mhz": seen.accelerator_mhz and seen.accelerator_mhz[1],
    }


def _cell(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(_STARTS_A_FORMULA)
    return f"'{value}" if is_formula else value
