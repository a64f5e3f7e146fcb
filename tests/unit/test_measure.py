"""Statistics, the history, and what is exported of it."""

import csv
import io
import random
import sqlite3
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeprov.board.facts import Clock
from edgeprov.board.sensors import Cluster, Sensor, Sensors
from edgeprov.cli.bench import parse_cores
from edgeprov.results import exports, junit, noise
from edgeprov.results.history import Baseline, History
from edgeprov.results.html import page
from edgeprov.results.measurements import Conditions, Latency, Measurement, warnings_for
from edgeprov.results.report import BoardReport, Report
from edgeprov.steps.measuring.timing import conditions
from edgeprov.util.errors import InputError
from support.lab import REPOSITORY

MILLISECONDS = st.floats(0.01, 1e5)
NAMES = st.text(st.characters(exclude_categories=["Cs", "Cc", "Cn"]), min_size=1)


def measurement(ms=10.0, **changes):
    rounds = [[ms * share] * 3 for share in (0.99, 1, 1, 1, 1.01)]
    fields = {"engine": "acl", "model": "m", "target": "accelerator", "device": "Mali"}
    fields |= {"driver": "1", "generation": "g", "settings": {}, "tuned": False, "governors": {}}
    return Measurement(
        **fields | changes, latency=Latency.of(rounds, [], []), conditions=Conditions()
    )


def board(*measurements, name="b", profile="rk3399"):
    return BoardReport(name=name, profile=profile, virtual=False, measurements=list(measurements))


@given(st.lists(MILLISECONDS, min_size=1, max_size=200))
def test_the_statistics_are_numpys(samples):
    found = Latency.of([samples], [], [])
    low, middle, high, p90 = np.percentile(samples, [25, 50, 75, 90])
    assert [found.median_ms, found.iqr_ms] == pytest.approx([middle, high - low], abs=1e-3)
    assert found.p90_ms == (pytest.approx(p90, abs=1e-3) if len(samples) >= 64 else None)


@pytest.mark.parametrize(("count", "has_p90"), [(63, False), (64, True)])
def test_p90_needs_64_samples(count, has_p90):
    assert bool(Latency.of([[1.0] * count], [], []).p90_ms) == has_p90


@pytest.mark.parametrize(
    ("spread", "slowdown", "false_alarms"), [(0.01, 1.15, 0), (0.05, 1.5, 0.005), (0.1, 2, 0.02)]
)
def test_noise_is_seldom_a_regression_and_a_slowdown_seldom_missed(spread, slowdown, false_alarms):
    seeded = random.Random(0)

    def flagged(factor):
        def rounds(scale):
            return [scale * seeded.lognormvariate(0, spread) for _ in range(noise.ROUNDS)]

        return sum(noise.slower(rounds(factor), rounds(1), 0.1) for _ in range(2000)) / 2000

    assert flagged(1) <= false_alarms
    assert flagged(slowdown) > 0.98


def test_it_is_said_plainly_when_the_gpu_loses():
    on_cpu = measurement(10, target="cpu")
    assert [*warnings_for([measurement(25), on_cpu])] == [
        "acl m is SLOWER on Mali than on the CPU: 2.50 times."
    ]
    assert [*warnings_for([measurement(10), on_cpu])] == [
        "acl m is no faster on Mali than on the CPU."
    ]
    assert [*warnings_for([measurement(5), on_cpu])] == []


def test_a_falling_clock_is_throttling_only_under_performance():
    watched = [Sensor("hz", f"/{name}", f"/{name}/cur freq", 0) for name in ("gpu", "dmc")]
    metered = [f"meter: range 400000000 800000000 {each.file}" for each in watched]
    clocks = [
        Clock(kind="gpu", device="/gpu", governor="performance", frequency_hz=None),
        Clock(kind="memory", device="/dmc", governor="dmc_ondemand", frequency_hz=None),
    ]
    found = conditions(
        [*metered, "meter: range", "meter: peak_kib x"], Sensors(watched, []), clocks
    )
    assert (found.throttled, found.clocks_mhz["dmc"]) == (["gpu"], (400, 800))


def test_the_big_cores_of_three_clusters():
    rk3588 = [
        Cluster("0", [0, 1, 2, 3], 1800),
        Cluster("4", [4, 5], 2256),
        Cluster("6", [6, 7], 2304),
    ]
    assert Sensors([], rk3588).core_sets == {"big": [4, 5, 6, 7], "little": [0, 1, 2, 3]}
    assert Sensors([], rk3588[:1]).core_sets == {}


@given(st.sets(st.integers(0, 999), min_size=1))
def test_cores_are_read_as_they_are_written(numbers):
    assert parse_cores(" , ".join(map(str, numbers))) == sorted(numbers)
    assert parse_cores(f"{min(numbers)}-{max(numbers)}") == [*range(min(numbers), max(numbers) + 1)]


@given(st.one_of(NAMES, st.builds(str.__add__, st.sampled_from("=+-@"), NAMES)))
def test_names_stay_text_in_the_csv_and_the_junit(name):
    report = Report(boards=[board(measurement(model=name, device=name), name=name)])
    [row] = csv.DictReader(io.StringIO(exports.as_csv(report), newline=""))
    for cell in (row["board"], row["model"], row["device"]):
        assert cell in (name, f"'{name}")
        assert not cell.lstrip().startswith(tuple("=+-@"))
    assert ElementTree.fromstring(junit.of_bench(report))[0].get("name") == name


def test_a_model_name_with_markup_stays_text_in_the_page(tmp_path):
    history, boards = History(tmp_path / "h"), [board(measurement(model="<i>=m"))]
    history.add(boards)
    text = page.render(boards, history.entries(), asked=False)
    assert "&lt;i&gt;=m" in text
    assert "<i>" not in text


def test_only_boards_of_one_profile_are_twins(tmp_path):
    boards = [board(measurement(10), name="a"), board(measurement(20, driver="2"), name="b")]
    boards.append(board(measurement(90), name="other", profile="rk3288"))
    (history := History(tmp_path / "h")).add(boards)
    [chart] = page.charts.draw(boards, history.entries())
    assert {row.board.name: row.lag for row in chart.rows if row.lag} == {
        "b": "acl m takes 100% longer than on boards of the same kind. "
        "The board differs from them in driver."
    }


@pytest.mark.parametrize(
    ("written", "edited", "words"),
    [
        (
            '"median_ms":10.0',
            '"median_ms":Infinity',
            "latency.median_ms: The value should be a finite",
        ),
        ('"model":"m",', "", r"boards\[0\].measurements\[0\].model: This is required"),
        ('"check":false', '"check":false,', "not valid JSON: .* line 1"),
    ],
)
def test_a_baseline_that_was_edited_names_its_fault(tmp_path, written, edited, words):
    text = Report(boards=[board(measurement())]).model_dump_json()
    (file := tmp_path / "earlier.json").write_text(text.replace(written, edited))
    with pytest.raises(InputError, match=f"earlier.json is not a report of bench. .*{words}"):
        Baseline.named(str(file), [])


def test_a_fall_to_the_cpu_is_compared_with_the_earlier_run_on_the_gpu(tmp_path):
    history = History.of_lab(tmp_path)
    history.add([board(measurement(10, accelerator_percent=100), measurement(50, target="cpu"))])
    now = board(measurement(50, target="cpu", accelerator_percent=0))
    Baseline.named("last", history.entries()).compare(now, 0.1)
    assert now.measurements[0].regressed


def test_the_history_gives_back_what_it_was_given(tmp_path):
    history = History(tmp_path / "results/history.sqlite")
    assert (history.entries(), history.add([board()]), history.file.exists()) == ([], None, False)
    assert [history.add([board(measurement(ms), name="'); --")]) for ms in (1, 2)] == [1, 2]
    assert [(e.run, e.board, e.measurement) for e in history.entries()] == [
        (ms, "'); --", measurement(ms)) for ms in (1, 2)
    ]


def test_a_history_that_is_newer_or_damaged_is_left_alone(tmp_path):
    (history := History(tmp_path / "h")).add([board(measurement())])
    sqlite3.connect(history.file).execute("PRAGMA user_version = 2").connection.close()
    for words in ("has format 2. Upgrade", "not a database. Restore the file"):
        before = history.file.read_bytes()
        with pytest.raises(InputError, match=words):
            history.add([board(measurement())])
        assert history.file.read_bytes() == before
        history.file.write_text("not SQLite" * 20)


def test_junit_skips_a_measurement_that_had_nothing_to_be_compared_with():
    report = Report.model_validate_json(
        (REPOSITORY / "tests/released/0.1.0/bench.json").read_text()
    )
    report.boards[0].measurements[0].comparison = None
    for compared in (False, True):
        [suite] = ElementTree.fromstring(junit.of_bench(report, compared).encode())
        assert (suite.get("skipped"), len(suite.findall("*/skipped"))) == (str(+compared), compared)
