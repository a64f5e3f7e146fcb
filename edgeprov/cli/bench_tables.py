"""The output of `bench` on a terminal."""

from edgeprov.cli.common import display
from edgeprov.proof.verdict import WRONG_ANSWER
from edgeprov.results.measurements import Measurement, milliseconds
from edgeprov.results.report import BoardReport, Report


def show_measurements(report: Report) -> None:
    """Show the declared models, each with the spread of its timings and the board's conditions."""
    header = ["board", "engine", "model", "device", "median", "p90", "IQR", "samples"]
    header += ["first run", "warm-up", "memory", "clock", "heat"]
    rows = [[board.label, *_cells(each)] for board in report.boards for each in board.measurements]
    _show(report, header, rows)


def show_trial(report: Report) -> None:
    """Show one model file, with a row for each engine."""
    header = ["board", "engine", "accelerated", "error", "first run", "latency", "on the CPU"]
    header += ["memory", "result"]
    rows = [[board.label, *row] for board in report.boards for row in _trial_rows(board)]
    _show(report, header, rows)


def _show(report: Report, header: list[str], rows: list[list[str]]) -> None:
    if rows:
        if len(report.boards) == 1:  # The table then fits a narrow terminal better.
            print(report.boards[0].label)
            header, rows = header[1:], [row[1:] for row in rows]
        keys = [name for name in header if name in ("board", "engine", "model", "device")]
        display.show_table(header, rows, keys=len(keys))
        print()
    for board in report.boards:
        for each in board.measurements:
            if each.profile:
                _show_profile(board, each)
        changes = [each.change for each in board.measurements if each.comparison]
        if lines := display.error_lines(board) + _fixed_clocks(board) + changes + board.notes:
            display.show_lines(board.label, lines)
    if any(board.virtual and board.measurements for board in report.boards):
        print(display.VIRTUAL_TIMINGS)
    if report.history_run:
        print(f"This is run {report.history_run} of the lab's history.")


def _fixed_clocks(board: BoardReport) -> list[str]:
    fixed = {name: mhz for each in board.measurements for name, mhz in each.fixed_mhz.items()}
    return [f"The clock of {name} was fixed at {mhz} MHz." for name, mhz in fixed.items()]


def _show_profile(board: BoardReport, measurement: Measurement) -> None:
    rows = [
        [milliseconds(layer.ms), f"{share:.0%}", layer.name]
        for layer, share in measurement.slowest_layers
    ]
    count = len(measurement.profile)
    print(f"{board.label}: {measurement.title}, the slowest {len(rows)} of {count}")
    display.show_table(["time", "share", "layer or kernel"], rows)
    print()


def _trial_rows(board: BoardReport) -> list[list[str]]:
    by_engine: dict[str, list[Measurement]] = {}
    for each in board.measurements:
        by_engine.setdefault(each.engine, []).append(each)
    rows = [
        [
            own.engine,
            "" if own.accelerator_percent is None else f"{int(own.accelerator_percent)}%",
            "" if own.max_error is None else f"{own.max_error:.2g}",
            milliseconds(own.latency.first_run_ms),
            milliseconds(own.latency.median_ms),
            milliseconds(baseline[0].latency.median_ms) if baseline else "",
            _memory(own),
            _result(own),
        ]
        for own, *baseline in by_engine.values()
    ]
    return rows + [[name, *[""] * 6, f"refused: {why}"] for name, why in board.refusals.items()]


def _result(measurement: Measurement) -> str:
    if not measurement.failure:
        return "right"
    return "WRONG ANSWER" if measurement.failure.startswith(WRONG_ANSWER) else "unproven"


def _memory(measurement: Measurement) -> str:
    kib = measurement.conditions.peak_memory_kib
    return f"{kib >> 10} MiB" if kib else ""


def _cells(each: Measurement) -> list[str]:
    latency, seen = each.latency, each.conditions
    heat = f"{seen.celsius[1]:.0f} °C" if seen.celsius else ""
    return [
        each.engine,
        each.model,
        each.device,
        milliseconds(latency.median_ms),
        milliseconds(latency.p90_ms),
        milliseconds(latency.iqr_ms),
        str(latency.samples),
        milliseconds(latency.first_run_ms),
        milliseconds(latency.warmup_ms),
        _memory(each),
        _megahertz(*seen.accelerator_mhz) if seen.accelerator_mhz else "",
        "throttled" if seen.throttled else heat,
    ]


def _megahertz(lowest: float, highest: float) -> str:
    return f"{highest:.0f} MHz" if lowest == highest else f"{lowest:.0f}-{highest:.0f} MHz"
