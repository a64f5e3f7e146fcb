"""Judging a smoke run. An exit status of 0 proves nothing."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel

from edgeprov.engines.base import Engine, Inference, Trial
from edgeprov.models.declaration import Expect
from edgeprov.proof import witness
from edgeprov.proof.answers import Answer

Verdict = Literal["passed", "failed", "unproven"]


class Smoke(BaseModel):
    """The result of one engine's smoke run, as boards store it and `--json` prints it."""

    engine: str
    model: str = ""
    verdict: Verdict
    cause: str | None = None
    device: str | None = None
    device_type: str | None = None
    driver: str | None = None
    kernels: int = 0
    on_cpu: dict[str, int] = {}
    top1: int | None = None
    labels: list[str] = []
    max_error: float | None = None
    first_run_ms: float | None = None
    latency_ms: float | None = None
    cpu_latency_ms: float | None = None
    date: str


@dataclass(frozen=True)
class Expectation:
    reference: Answer | Trial
    """An answer from the controller, or the same program's run on the board's CPU."""
    declared: Expect
    half_precision: bool
    device_type: str
    device_name: str
    """Text that the device's name must hold."""


class _FaultError(Exception):
    """Why a run has failed."""


def judge(name: str, engine: Engine, trial: Trial, expected: Expectation) -> Smoke:
    date = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
    smoke = Smoke(engine=name, model=engine.model, verdict="failed", date=date)
    devices = witness.read(trial.testimony)
    if busiest := max(devices, key=lambda device: device.kernels, default=None):
        smoke.device, smoke.device_type, smoke.driver = busiest.name, busiest.type, busiest.driver
        smoke.kernels = sum(device.kernels for device in devices)
    try:
        if complaint := engine.off_the_gpu(trial):
            raise _FaultError(complaint)
        inference = _read(engine, trial, "the smoke program")
        smoke.latency_ms = round(inference.latency_ms, 2)
        smoke.first_run_ms = inference.first_run_ms and round(inference.first_run_ms, 2)
        smoke.top1, smoke.labels = inference.answer.top1, inference.answer.labels
        _check_answer(smoke, inference.answer, _reference(smoke, engine, expected), expected)
        _check_devices(devices, expected)
    except _FaultError as fault:
        smoke.cause = str(fault)
        return smoke
    smoke.verdict = "passed"
    if smoke.kernels < inference.runs:
        smoke.verdict = "unproven"
        smoke.cause = (
            f"the answer is right, but the witness saw {smoke.kernels} OpenCL kernels enqueued in "
            f"{inference.runs} inferences: nothing shows that the GPU did the work"
        )
    return smoke


def _read(engine: Engine, trial: Trial, program: str) -> Inference:
    said = [line.strip() for line in trial.stderr or trial.stdout if line.strip()]
    last_words = " / ".join(said[-4:]) or "no message"
    if trial.status is None:
        raise _FaultError(f"{program} was stopped after edgeprov_smoke_timeout seconds")
    if trial.status:
        killed = 128 < trial.status < 160
        ending = f"signal {trial.status - 128}" if killed else f"status {trial.status}"
        raise _FaultError(f"{program} ended with {ending}: {last_words}")
    try:
        return engine.read_smoke(trial)
    except ValueError as error:
        raise _FaultError(f"{program} gave no usable result: {error} ({last_words})") from error


def _reference(smoke: Smoke, engine: Engine, expected: Expectation) -> Answer:
    if not isinstance(expected.reference, Trial):
        return expected.reference
    on_cpu = _read(engine, expected.reference, "the CPU run, which is the reference,")
    smoke.cpu_latency_ms = round(on_cpu.latency_ms, 2)
    if fault := on_cpu.answer.unexpected(expected.declared):
        raise _FaultError(f"wrong answer on the CPU too, so check the model's declaration: {fault}")
    return on_cpu.answer


def _check_answer(smoke: Smoke, answer: Answer, reference: Answer, expected: Expectation) -> None:
    try:
        smoke.max_error = answer.error(reference)
    except ValueError as error:
        raise _FaultError(f"the smoke program gave no usable result: {error}") from error
    allowed = expected.declared.tolerance or reference.tolerance(expected.half_precision)
    fault = answer.unexpected(expected.declared)
    if fault or smoke.max_error > allowed:
        raise _FaultError(
            f"wrong answer: {f'{fault}; ' if fault else ''}scores differ from the reference by "
            f"up to {smoke.max_error:.3g}, where {allowed:.3g} is allowed"
        )


def _check_devices(devices: list[witness.Device], expected: Expectation) -> None:
    for device in devices:
        named = expected.device_name.lower() in device.name.lower()
        if device.type != expected.device_type or not named:
            wanted = f"{expected.device_name} {expected.device_type.upper()}".strip()
            raise _FaultError(
                f"wrong device: the kernels ran on {device.name!r}, a {device.type.upper()}-type "
                f"OpenCL device, where a {wanted} is expected. Make the expected driver the only "
                "one in /etc/OpenCL/vendors, or name its library in edgeprov_opencl_library"
            )
