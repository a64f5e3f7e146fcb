"""The list of `doctor`'s checks, in order from the hardware to the engines.

A check takes a CheckContext. It returns a Result, or None if it does not apply to the board.
Its docstring is its line in docs/checks.md.
"""

from collections.abc import Callable, Iterator
from functools import wraps

from edgeprov.doctor import (
    clocks,
    driver_files,
    engines,
    faults,
    kernel,
    logins,
    npu,
    other_programs,
    system,
    user_space,
)
from edgeprov.doctor.context import CheckContext
from edgeprov.doctor.findings import Finding, Result
from edgeprov.util.errors import sentences

Check = Callable[[CheckContext], Result | None]
Chain = dict[str, Check]
"""Checks by name. Each one depends on those before it."""


def _unless_a_kernel_ran(check: Check) -> Check:
    """Turn a failed check into a note, if the test kernel has shown that it does no harm."""

    @wraps(check)
    def checked(ctx: CheckContext) -> Result | None:
        result, device = check(ctx), ctx.working_device
        if not (result and result.state == "broken" and device):
            return result
        if device.type != "gpu" and not result.guess:  # A virtual board's kernel uses no GPU.
            return result
        return Result("note", sentences(result.text, f"But the test kernel ran on {device.name}"))

    return checked


BOARD: Chain = {"device tree": system.device_tree}
GPU: Chain = {
    "GPU's kernel driver": _unless_a_kernel_ran(kernel.driver),
    "GPU's device node": _unless_a_kernel_ran(kernel.node),
    "user-space driver": _unless_a_kernel_ran(driver_files.driver),
    "driver's fit": _unless_a_kernel_ran(driver_files.fit),
    "ICD file": driver_files.icd_file,
    "libOpenCL.so": user_space.library,
    "platform": user_space.platform,
    "device": user_space.device,
    "kernel": user_space.kernel,
    "FP16": user_space.fp16,
    "engines' OpenCL": engines.opencl,
}
NPU: Chain = {
    "NPU's kernel driver": npu.driver,
    "NPU's device node": npu.node,
    "NPU's runtime": npu.runtime,
}
FAULTS: Chain = {"GPU's faults": faults.of_gpu, "NPU's faults": faults.of_npu}
INDEPENDENT: Chain = {
    **FAULTS,
    "Vivante NPU": npu.vivante,
    "installation": system.installation,
    "libraries": system.libraries,
    "login's environment": logins.environment,
    "other programs' OpenCL": other_programs.libraries,
    "word size": system.word_size,
    "governor": clocks.governor,
    "clock limit": clocks.limit,
    "CPU's clock": clocks.cpu_clock,
    "temperature": system.temperature,
    "memory": system.memory,
    "disk": system.disk,
    "file systems": system.file_systems,
    "clock": system.clock,
    "compiler": user_space.compiler,
    "profiling": user_space.profiling,
    "Ansible's modules": system.ansible_modules,
}
"""None of these depends on another."""


def diagnose(ctx: CheckContext) -> list[Finding]:
    uses = ctx.board.uses
    findings = list(_walk(BOARD, ctx))
    if uses("opencl"):
        findings += _walk(GPU, ctx, needed=ctx.needs_opencl)
    if uses("npu") or ctx.facts.npus:
        findings += _walk(NPU, ctx, needed=uses("npu"))
    if result := driver_files.other_bad_files(ctx, findings):
        findings.append(Finding.of("drivers' files", result, needed=True))
    if result := user_space.other_hang(ctx, findings):
        findings.append(Finding.of("test program", result, needed=False))
    for link, check in INDEPENDENT.items():
        findings += _walk({link: check}, ctx)
    return findings


def _walk(chain: Chain, ctx: CheckContext, needed: bool = True) -> Iterator[Finding]:
    """Run a chain up to its first failure. Later checks would only repeat that failure."""
    for link, check in chain.items():
        if result := check(ctx):
            yield Finding.of(link, result, needed)
            if result.state == "broken":
                return
