"""The crashes and timeouts of the GPU and the NPU in this boot's kernel log.

A healthy driver logs other errors at every boot, so only these messages count.
"""

import re
from dataclasses import dataclass

from edgeprov.doctor import kernel_log, npu
from edgeprov.doctor.context import CheckContext
from edgeprov.doctor.findings import Result
from edgeprov.util.errors import sentences


@dataclass(frozen=True)
class _Fault:
    pattern: str
    meaning: str
    fix: str


_SHORTER_JOBS = "Use a smaller input or model, or a higher GPU clock"
_OR_THE_VENDORS = f"{_SHORTER_JOBS}, or the vendor's kernel and driver"
_NO_CAUSE = f"The log does not name the cause. See the lines around it with {kernel_log.SHOW_IT}"

_OF_GPU = (
    _Fault(
        pattern=r"gpu sched timeout",
        meaning="Panfrost has reset the GPU, because one job took longer than its limit of 500 ms. "
        "OpenCL may still report success, with a wrong answer",
        fix=_OR_THE_VENDORS,
    ),
    _Fault(
        pattern=r"panthor.*(job timeout|progress timeout)",
        meaning="Panthor has stopped a job that took too long. Its limit is 5 seconds",
        fix=_OR_THE_VENDORS,
    ),
    _Fault(
        pattern=r"Job Hard-Stopped|Job has been on the GPU for too long",
        meaning="The vendor's driver has stopped a job that took too long",
        fix=_SHORTER_JOBS,
    ),
    _Fault(
        pattern=r"GPU [Ff]ault|Unhandled Page fault in AS|js fault|CS_FATAL|CS_FAULT"
        r"|error detected from slot",
        meaning="A job has crashed on the GPU",
        fix=_NO_CAUSE,
    ),
    _Fault(
        pattern=r"AS_ACTIVE bit stuck|FW ping timeout|Failed to boot MCU|Failed to soft-reset GPU"
        r"|gpu (soft|hard) reset timed out|Power transition timed out",
        meaning="The GPU has stopped answering its driver",
        fix=_NO_CAUSE,
    ),
)
_NPU_TIMEOUT = _Fault(
    # With ret = -512, a signal to the program has ended the wait.
    pattern=r"RKNPU.*(job timeout|failed to wait job(?!.*ret = -512))",
    meaning="A job has timed out on the NPU, which the runtime reports as 'failed to submit'",
    fix=_NO_CAUSE,
)
_OF_NPU = (
    _NPU_TIMEOUT,
    _Fault(
        pattern=r"RKNPU.*(failed to allocate IOVA|dma map \d+ fail)",
        meaning="The NPU has run out of addresses, of which it has 4 GiB",
        fix="Use a smaller model, or load fewer models at once",
    ),
    _Fault(
        pattern=r"RKNPU.*(failed to allocate \d+ buffer|swiotlb buffer is full)",
        meaning="The NPU's driver has found no contiguous memory",
        fix="Enable the NPU's IOMMU in the device tree, or reserve more with the kernel's cma=",
    ),
)
_BAD_RKNPU = {"0.9.3": "0.9.6"}
"""Releases under which every job has timed out, each with its cure. See radxa/kernel#312."""


def of_gpu(ctx: CheckContext) -> Result | None:
    """Find crashes and timeouts in this boot's kernel log. They can cause wrong answers."""
    if ctx.symptoms.text("log_is_closed") and not ctx.facts.android:
        text = "The login user may not read the kernel log, which has the GPU's and NPU's faults"
        return Result("unchecked", text, f"Read it with {kernel_log.SHOW_IT}")
    if not (found := _find(ctx, _OF_GPU)):
        return None
    fixes = dict.fromkeys(fault.fix for fault in found)
    return Result("warning", sentences(*found.values()), sentences(*fixes))


def of_npu(ctx: CheckContext) -> Result | None:
    """Find timeouts and failed allocations in the kernel log, and the faulty RKNPU 0.9.3."""
    found, version = _find(ctx, _OF_NPU), npu.driver_version(ctx)
    texts, fixes = list(found.values()), {fault: fault.fix for fault in found}
    if cure := _BAD_RKNPU.get(version):
        texts.append(
            f"The driver is RKNPU {version}, with which users have seen every job time out"
        )
        fixes[_NPU_TIMEOUT] = f"Boot a kernel with RKNPU {cure} or newer"
    elif not found:
        return None
    elif version:
        texts.append(f"The driver is RKNPU {version}")
    matters = found or ctx.board.uses("npu")
    return Result("warning" if matters else "note", sentences(*texts), sentences(*fixes.values()))


def _find(ctx: CheckContext, faults: tuple[_Fault, ...]) -> dict[_Fault, str]:
    """Describe each kind of fault that the log has, with its last line."""
    found, every = {}, kernel_log.lines(ctx.symptoms)
    for fault in faults:
        if lines := [line for line in every if re.search(fault.pattern, line)]:
            count = f"has {len(lines)} such lines, and the last is" if lines[1:] else "says"
            found[fault] = f"{fault.meaning}. The kernel log {count} {lines[-1]!r}"
    return found
