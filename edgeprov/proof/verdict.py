"""Judging a smoke test. An exit status of 0 alone proves nothing."""

import contextlib
import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel

from edgeprov.board_tools import adapter, mesa, witness
from edgeprov.engines.base import Engine
from edgeprov.engines.output import Inference, RunOutput, Split
from edgeprov.models.answers import Answer, Scores, compare
from edgeprov.models.declaration import Expect, stronger_input
from edgeprov.models.tensors import Precision
from edgeprov.util import dates
from edgeprov.util.errors import EdgeprovError

Verdict = Literal["passed", "failed", "unproven"]
WRONG_ANSWER = "The answer is wrong"
"""How the cause starts if the scores or the class are wrong."""
REVISION = 2
"""Raise this when a check becomes stricter, so that boards repeat their smoke tests."""
_INTERRUPT_LINE = re.compile(r"\s*\d+:((?:\s+\d+)+)\s.*?(\w+\.npu)\b")


class Smoke(BaseModel):
    """The result of one engine's smoke test, as boards store it and `--json` prints it."""

    engine: str
    model: str = ""
    verdict: Verdict
    cause: str | None = None
    device: str | None = None
    device_type: str | None = None
    driver: str | None = None
    kernels: int = 0
    kernels_per_inference: int | None = None
    """Kernels that only prepared the model are not counted."""
    work_group_adapter: bool = False
    """The device has no non-uniform work-groups, and edgeprov's adapter made up for that."""
    kernels_changed: bool = False
    """The adapter changed the kernels' source, so that Mesa could compile it for a Mali GPU."""
    interrupts: int = 0
    on_cpu: dict[str, int] = {}
    split: Split | None = None
    cpu_only: bool = False
    top1: int | None = None
    """Only a classifier has a top class."""
    labels: list[str] = []
    outputs: int = 0
    """How many outputs were compared with the reference."""
    max_error: float | None = None
    tolerance_used: float | None = None
    """The largest share of its tolerance that any value used. Above 1, the answer is wrong."""
    first_run_ms: float | None = None
    latency_ms: float | None = None
    cpu_latency_ms: float | None = None
    date: str


@dataclass(frozen=True)
class Expectation:
    reference: Answer | RunOutput
    """An answer from the controller, or the same program's run on the board's CPU."""
    declared: Expect
    precision: Precision
    device_type: str
    device_name: str
    """Text that the device's name must contain."""
    on_cpu: RunOutput | None = None
    """A run on the board's CPU, for its latency."""
    gpu_layers: int = 0
    """How many operators the engine's converter put on the GPU, if it says so."""

    @property
    def is_of_classifier(self) -> bool:
        has_classes = isinstance(self.reference, Scores) and self.reference.has_classes
        return has_classes or bool(self.declared.top1)


class SmokeTestError(EdgeprovError):
    """A smoke test has failed."""


def judge(name: str, engine: Engine, run_output: RunOutput, expected: Expectation) -> Smoke:
    """Decide whether a run gave the right answer, and whether the accelerator computed it."""
    smoke = Smoke(engine=name, verdict="failed", date=dates.now())
    smoke.work_group_adapter = adapter.was_used(run_output.opencl_trace)
    smoke.kernels_changed = adapter.changed_kernels(run_output.opencl_trace)
    devices = witness.read(run_output.opencl_trace)
    if busiest := max(devices, key=lambda device: device.kernels, default=None):
        smoke.device = busiest.name
        smoke.device_type = busiest.type
        smoke.driver = busiest.driver
        smoke.kernels = sum(device.kernels for device in devices)
    if engine.accelerator == "npu" and run_output.interrupts:
        smoke.device = ", ".join(run_output.interrupts)
        smoke.device_type = "npu"
        smoke.interrupts = sum(run_output.interrupts.values())
    try:
        if cause := _compiler_error(run_output) or engine.fallback_message(run_output):
            raise SmokeTestError(cause)
        inference = read(engine, run_output, "The smoke program")
        if engine.accelerator == "cpu":
            inference = replace(inference, cpu_only="This back end has no other device.")
        _record(smoke, inference, run_output)
        smoke.top1 = inference.answer.top1 if expected.is_of_classifier else None
        reference = _reference(smoke, engine, expected)
        if inference.option_violation:
            raise SmokeTestError(inference.option_violation)
        for answer in filter(None, [inference.answer, inference.other_answer]):
            _check_answer(smoke, answer, reference, expected, engine.wrong_answer_advice())
        _check_devices(devices, expected)
    except SmokeTestError as error:
        smoke.cause = str(error)
        return smoke
    if weakness := reference.weakness(expected.declared, expected.precision):
        smoke.cause = f"{weakness} {stronger_input(expected.declared)}"
    else:
        smoke.cause = _why_unproven(smoke, engine, inference, expected)
    smoke.verdict = "unproven" if smoke.cause else "passed"
    return smoke


def _compiler_error(run_output: RunOutput) -> str | None:
    """Fail even a right answer, because another input may need the missing operation."""
    if not (errors := mesa.compiler_errors(run_output.stderr)):
        return None
    return (
        f"{mesa.describe(errors)}, {errors.total()} times in all. Such a kernel runs, but its "
        f"results cannot be trusted. Try another engine. {mesa.WAY_OUT}"
    )


def _record(smoke: Smoke, inference: Inference, run_output: RunOutput) -> None:
    if smoke.kernels:
        smoke.kernels_per_inference = witness.kernels_per_inference(
            run_output.opencl_trace, inference.runs
        )
    smoke.latency_ms = round(inference.latency_ms, 2)
    smoke.first_run_ms = inference.first_run_ms and round(inference.first_run_ms, 2)
    smoke.labels = inference.answer.labels
    smoke.split = inference.split
    smoke.on_cpu = dict(inference.on_cpu)
    smoke.driver = inference.driver or smoke.driver
    if inference.cpu_only:
        smoke.cpu_only = True
        smoke.device = "CPU only"
        smoke.device_type = "cpu"


def _why_unproven(
    smoke: Smoke, engine: Engine, inference: Inference, expected: Expectation
) -> str | None:
    """Explain why a right answer does not prove that the accelerator works."""
    if inference.cpu_only:
        return f"The answer is right, but the model ran on the CPU alone. {inference.cpu_only}"
    if engine.accelerator == "npu":
        gap = _missing_interrupts(smoke, inference)
    else:
        gap = _missing_kernels(smoke, inference.gpu_layers or expected.gpu_layers)
    if not gap and inference.unchanged_outputs:
        gap = (
            f"the output stayed the same in {inference.unchanged_outputs} of {inference.runs} "
            "inferences although the input had changed. The driver returns stale results, or the "
            "model gives the same output for an input of zeros."
        )
    return gap and f"The answer is right, but {gap}"


def _missing_interrupts(smoke: Smoke, inference: Inference) -> str | None:
    if smoke.interrupts >= inference.runs:
        return None
    return (
        f"/proc/interrupts shows {smoke.interrupts} NPU interrupts in {inference.runs} inferences. "
        "Nothing shows that the NPU did the work."
    )


def _missing_kernels(smoke: Smoke, gpu_layers: int) -> str | None:
    count = smoke.kernels_per_inference or 0
    if count >= max(gpu_layers, 1):
        return None
    seen = f"the witness saw {count} OpenCL kernels in each inference"
    if count:
        return f"{seen}, and the engine says that it put {gpu_layers} layers on the GPU."
    return f"{seen}. Nothing shows that the GPU did the work."


def read(engine: Engine, run_output: RunOutput, program: str) -> Inference:
    """Parse a run's result. `program` is the subject of the error message if there is none."""
    lines = [line.strip() for line in run_output.stderr or run_output.stdout if line.strip()]
    last_lines = " / ".join(lines[-4:]) or "no message"
    if run_output.status is None:
        raise SmokeTestError(
            f"{program} timed out. If the board is slow, raise edgeprov_smoke_timeout."
        )
    if run_output.status:
        killed = 128 < run_output.status < 160
        ending = f"signal {run_output.status - 128}" if killed else f"status {run_output.status}"
        raise SmokeTestError(f"{program} ended with {ending}: {last_lines}")
    try:
        return engine.read_smoke(run_output)
    except ValueError as error:
        raise SmokeTestError(f"{program} gave no usable result: {error} ({last_lines})") from error


def _reference(smoke: Smoke, engine: Engine, expected: Expectation) -> Answer:
    if expected.on_cpu:
        with contextlib.suppress(SmokeTestError):  # The report then has no CPU latency.
            smoke.cpu_latency_ms = round(read(engine, expected.on_cpu, "").latency_ms, 2)
    if not isinstance(expected.reference, RunOutput):
        return expected.reference
    on_cpu = read(engine, expected.reference, "The reference run on the CPU")
    smoke.cpu_latency_ms = round(on_cpu.latency_ms, 2)
    if mismatch := on_cpu.answer.unexpected(expected.declared):
        raise SmokeTestError(
            f"{WRONG_ANSWER} on the CPU too: {mismatch}. Check the model's declaration."
        )
    return on_cpu.answer


def _check_answer(
    smoke: Smoke, answer: Answer, reference: Answer, expected: Expectation, advice: str
) -> None:
    try:
        deviations = compare(answer, reference, expected.declared, expected.precision)
    except ValueError as error:
        raise SmokeTestError(
            f"The smoke program gave no usable result: {error}\n"
            f"  got:      {answer}\n  expected: {reference}"
        ) from error
    smoke.outputs = len(deviations)
    smoke.max_error = max(smoke.max_error or 0, *(each.error for each in deviations))
    used = max(each.difference.error / each.difference.allowed for each in deviations)
    smoke.tolerance_used = max(smoke.tolerance_used or 0, round(used, 3))
    wrong = [each for each in deviations if each.is_too_large]
    if (mismatch := answer.unexpected(expected.declared)) or wrong:
        summary = f"{WRONG_ANSWER}: {mismatch}" if mismatch else WRONG_ANSWER
        details = "\n".join(map(str, wrong or deviations[:1]))
        raise SmokeTestError(f"{summary}. {details}\n{advice}".rstrip())


def _check_devices(devices: list[witness.TracedDevice], expected: Expectation) -> None:
    for device in devices:
        named = expected.device_name.lower() in device.name.lower()
        if device.type != expected.device_type or not named:
            wanted = f"{expected.device_name} {expected.device_type.upper()}".strip()
            raise SmokeTestError(
                f"The kernels ran on the wrong device: {device.name!r} is a {device.type.upper()}-"
                f"type OpenCL device, and a {wanted} is expected. Make the expected driver the "
                "only one in /etc/OpenCL/vendors, or name its library in edgeprov_opencl_library."
            )


def _interrupt_counts(lines: list[str]) -> Counter[str]:
    """Sum each device's interrupts over all CPUs. A device has one line for each of its cores."""
    counts: Counter[str] = Counter()
    for found in filter(None, map(_INTERRUPT_LINE.match, lines)):
        counts[found[2]] += sum(map(int, found[1].split()))
    return counts


def npu_interrupts(before: list[str], after: list[str]) -> dict[str, int]:
    """Return how many interrupts each NPU raised between two readings."""
    return dict(_interrupt_counts(after) - _interrupt_counts(before)) if before else {}
