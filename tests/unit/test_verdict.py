"""Judging, on made-up outputs. tests/board/test_proof.py does the same with real ones."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeprov.engines.acl import Acl
from edgeprov.engines.base import Trial
from edgeprov.models.declaration import Expect
from edgeprov.proof.answers import Scores
from edgeprov.proof.verdict import Expectation, judge

EXPECTED = Expectation(Scores([0.0, 5.0, 1.0]), Expect(top1=1), False, "gpu", "Mali")
MALI = "30\t4\t1.2\tMali-T860"
RECORDS = {"layers_on_cpu": "", "first_run_ms": "900", "steady_ms": "9 1 2", "scores": "0 5.001 1"}


def verdict(testimony=(MALI,), status=0, **records):
    stdout = ["arm_release_ver of this libmali is 'r18p0-01rel0', rk_so_ver is '4'."]
    stdout += [f"acl-smoke: {k} {v}" for k, v in (RECORDS | records).items() if v is not None]
    return judge("acl", Acl(), Trial(status, stdout, ["last words"], list(testimony)), EXPECTED)


def test_a_pass_reports_the_device_and_the_median():
    smoke = verdict()
    assert (smoke.verdict, smoke.device, smoke.top1) == ("passed", "Mali-T860", 1)
    assert (smoke.first_run_ms, smoke.latency_ms, smoke.kernels) == (900, 2, 30)


@pytest.mark.parametrize(
    ("fault", "outcome", "cause"),
    [
        ({"scores": "0 5 1.02"}, "failed", "by up to 0.02"),
        ({"scores": "9 5 1"}, "failed", "the top class is 0"),
        ({"scores": "0 5 nan"}, "failed", "NaN"),
        ({"scores": "0 5"}, "failed", "2 scores, not 3"),
        ({"scores": None}, "failed", "it printed no scores"),
        ({"layers_on_cpu": None}, "failed", "it printed no layers_on_cpu"),
        ({"layers_on_cpu": "conv0 relu1"}, "failed", "2 layers on the CPU"),
        ({"status": 139}, "failed", "signal 11: last words"),
        ({"testimony": ["30\t4\t3.0\tVivante OpenCL Device"]}, "failed", "wrong device"),
        ({"testimony": [MALI, "1\t2\t3.1\tpthread"]}, "failed", "a CPU-type"),
        ({"testimony": []}, "unproven", "saw 0 OpenCL kernels"),
        ({"testimony": ["3\t4\t1.2\tMali-T860"]}, "unproven", "3 OpenCL kernels enqueued in 4"),
        ({"testimony": [], "scores": "9 5 1"}, "failed", "wrong answer"),
    ],
)
def test_each_fault_has_its_verdict_and_cause(fault, outcome, cause):
    smoke = verdict(**fault)
    assert smoke.verdict == outcome
    assert cause in smoke.cause


@given(st.dictionaries(st.sampled_from(list(RECORDS)), st.text()), st.lists(st.text()))
def test_garbage_never_passes_and_never_raises(records, testimony):
    assert verdict(testimony, **records).verdict != "passed"
