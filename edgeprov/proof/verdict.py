"""Judging a smoke run. An exit status of 0 proves nothing."""

import math
import statistics
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel

from edgeprov.engines.base import Engine, Inference
from edgeprov.proof import witness

TOLERANCE = 0.01
"""How far any score may be from the reference. The two best classes are 4 apart."""

Verdict = Literal["passed", "failed", "unproven"]


class Smoke(BaseModel):
    """The result of one engine's smoke run, as boards store it and `--json` prints it."""

    engine: str
    verdict: Verdict
    cause: str | None = None
    device: str | None = None
    device_type: str | None = None
    driver: str | None = None
    kernels: int = 0
    top1: int | None = None
    max_error: float | None = None
    first_run_ms: float | None = None
    latency_ms: float | None = None
    date: str


@dataclass(frozen=True)
class Expectation:
    reference: list[float]
    device_type: str
    device_name: str
    """Text that the device's name must hold."""


@dataclass(frozen=True)
class Trial:
    """All that came back from running a smoke command."""

    status: int | None
    """None if it had to be stopped."""
    stdout: list[str]
    stderr: list[str]
    testimony: list[str]


def judge(name: str, engine: Engine, trial: Trial, expected: Expectation) -> Smoke:
    smoke = Smoke(engine=name, verdict="failed", date=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}")
    devices = witness.read(trial.testimony)
    if busiest := max(devices, key=lambda device: device.kernels, default=None):
        smoke.device, smoke.device_type, smoke.driver = busiest.name, busiest.type, busiest.driver
        smoke.kernels = sum(device.kernels for device in devices)
    if trial.status != 0:
        smoke.cause = _crash(trial)
        return smoke
    try:
        inference = engine.read_smoke(trial.stdout)
        smoke.latency_ms = round(statistics.median(inference.steady_ms), 2)
        smoke.first_run_ms = round(inference.first_run_ms, 2)
        smoke.top1, smoke.max_error = _compare(inference.scores, expected.reference)
    except ValueError as error:
        smoke.cause = f"the smoke program gave no usable result: {error}"
        return smoke

    if fault := _wrong_answer(smoke, expected) or _wrong_place(inference, devices, expected):
        smoke.cause = fault
    elif smoke.kernels <= len(inference.steady_ms):  # Fewer than one for each inference.
        smoke.verdict = "unproven"
        smoke.cause = (
            f"the answer is right, but the witness saw {smoke.kernels} OpenCL kernels enqueued in "
            f"{len(inference.steady_ms) + 1} inferences: nothing shows that the GPU did the work"
        )
    else:
        smoke.verdict = "passed"
    return smoke


def _crash(trial: Trial) -> str:
    if trial.status is None:
        return "the smoke program was stopped after edgeprov_smoke_timeout seconds"
    ending = f"signal {trial.status - 128}" if trial.status > 128 else f"status {trial.status}"
    said = [line.strip() for line in trial.stderr or trial.stdout if line.strip()]
    return f"the smoke program ended with {ending}: {' / '.join(said[-4:]) or 'no message'}"


def _top(scores: list[float]) -> int:
    return scores.index(max(scores))


def _compare(scores: list[float], reference: list[float]) -> tuple[int, float]:
    if len(scores) != len(reference):
        raise ValueError(f"it printed {len(scores)} scores, not {len(reference)}")
    if not all(map(math.isfinite, scores)):
        raise ValueError("some scores are NaN or infinite")
    return _top(scores), max(abs(a - b) for a, b in zip(scores, reference, strict=True))


def _wrong_answer(smoke: Smoke, expected: Expectation) -> str | None:
    top = _top(expected.reference)
    if smoke.top1 == top and smoke.max_error is not None and smoke.max_error <= TOLERANCE:
        return None
    return (
        f"wrong answer: the top class is {smoke.top1} and the reference's is {top}; scores differ "
        f"from the reference by up to {smoke.max_error:.3g}, where {TOLERANCE} is allowed"
    )


def _wrong_place(
    inference: Inference, devices: list[witness.Device], expected: Expectation
) -> str | None:
    if layers := inference.layers_on_cpu:
        return f"the engine put {len(layers)} layers on the CPU, among them {layers[0]}"
    for device in devices:
        named = expected.device_name.lower() in device.name.lower()
        if device.type != expected.device_type or not named:
            wanted = f"{expected.device_name} {expected.device_type.upper()}".strip()
            return (
                f"wrong device: the kernels ran on {device.name!r}, a {device.type.upper()}-type "
                f"OpenCL device, where a {wanted} is expected. Make the expected driver the only "
                "one in /etc/OpenCL/vendors, or name its library in edgeprov_opencl_library"
            )
    return None
