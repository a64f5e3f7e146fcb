"""CSV and JUnit files mean what they meant. Each release's real code exports the same report."""

import csv
import io
import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from edgeprov.results import exports, junit
from edgeprov.results.report import Report
from support.lab import REPOSITORY
from support.releases import COMMITS, Release

EXPORTERS = {
    "0.1.0": """
from edgeprov.measure.exports import as_csv, as_junit
from edgeprov.report import Report
kinds = {"csv": as_csv, "bench": as_junit}
""",
    "later": """
from edgeprov.results import exports, junit
from edgeprov.results.report import Report
kinds = {
    "csv": exports.as_csv,
    "bench": junit.of_bench,
    "compared": lambda report: junit.of_bench(report, compared=True),
    "smoke": lambda report: junit.of_smoke_tests(report, "smoke"),
}
""",
}
EXPORT = """
import json, sys
report = Report.model_validate_json(sys.stdin.read())
files = {kind: export(report) for kind, export in kinds.items()}
json.dump({"report": report.model_dump_json(), **files}, sys.stdout)
"""
JUNIT_TODAY = {
    "bench": junit.of_bench,
    "compared": lambda report: junit.of_bench(report, compared=True),
    "smoke": lambda report: junit.of_smoke_tests(report, "smoke"),
}


def full_report():
    """A real run, with every kind of result added. No two columns hold the same figures."""
    stored = REPOSITORY / "tests/released/0.2.0"
    report = json.loads((stored / "bench.json").read_text())
    [board] = report["boards"]
    [plain] = board["measurements"]
    compared = {"earlier": "run 1", "earlier_ms": 21.5, "margin_ms": 2.5, "differences": []}
    conditions = {"accelerator_mhz": [200, 600], "celsius": [41, 87], "throttled": ["gpu"]}
    slower = plain | {
        "model": "=slower",
        "tuned": True,
        "latency": plain["latency"] | {"p90_ms": 49.5},
        "conditions": plain["conditions"] | conditions,
        "comparison": compared | {"verdict": "slower"},
        "profile": [{"name": "convolution", "ms": 3}],
    }
    same = plain | {"target": "cpu", "comparison": compared | {"verdict": "same"}}
    wrong = plain | {"model": "wrong", "failure": "The answer is wrong."}
    passed = json.loads((stored / "board/proofs.json").read_text())["engines"]["acl"]["smoke"]
    unproven = passed | {"engine": "tflite", "verdict": "unproven", "cause": "No kernel ran."}
    failed = passed | {"engine": "armnn", "verdict": "failed", "cause": "It crashed."}
    apps = [{"name": "a", "check": "passed"}, {"name": "b", "check": "failed", "cause": "Exit 1."}]
    report["boards"] = [
        board | {"measurements": [plain, slower, same, wrong], "smoke": [passed, unproven]},
        board | {"name": "picky", "refusals": {"armnn": "It has no GELU."}, "apps": apps},
        board | {"name": "bad", "status": "failed", "error": "Bad.", "smoke": [unproven, failed]},
        board | {"name": "off", "status": "unreachable", "error": "Off.", "measurements": []},
    ]
    return report


@pytest.fixture(scope="module", params=COMMITS)
def exported(request, tmp_path_factory):
    """What a release exports, and under `report` the part of the report that it knows."""
    release = Release.unpack(request.param, tmp_path_factory.mktemp("release"))
    program = EXPORTERS.get(release.version, EXPORTERS["later"]) + EXPORT
    output = subprocess.check_output(
        [sys.executable, "-c", program],
        input=json.dumps(full_report()),
        cwd=release.folder,
        env=os.environ | {"PYTHONPATH": str(release.folder)},
        text=True,
    )
    return json.loads(output)


def test_each_csv_column_keeps_its_place_and_its_meaning(exported):
    report = Report.model_validate_json(exported["report"])
    files = (exported["csv"], exports.as_csv(report))
    then, now = ([*csv.reader(io.StringIO(text))] for text in files)
    for row in then[1:]:  # Release 0.2.0 wrote the layers' profile in place of the board's.
        row[then[0].index("profile")] = "rk3399"
    assert [row[: len(then[0])] for row in now] == then


def assert_holds(now, then):
    """An element may have gained attributes, and its messages may have other words."""
    assert [child.tag for child in now] == [child.tag for child in then]
    assert bool(now.get("message")) == bool(then.attrib.pop("message", None))
    assert then.attrib.items() <= now.attrib.items()
    if (then.text or "").startswith("{"):
        assert json.loads(then.text).keys() <= json.loads(now.text).keys()
    for pair in zip(now, then, strict=True):
        assert_holds(*pair)


def test_each_junit_case_keeps_its_name_and_its_outcome(exported):
    report = Report.model_validate_json(exported["report"])
    for kind in JUNIT_TODAY.keys() & exported.keys():
        now = ElementTree.fromstring(JUNIT_TODAY[kind](report))
        assert_holds(now, ElementTree.fromstring(exported[kind]))
