"""Why an accelerator does not work: each link between the hardware and an engine, in order.

A check takes an Exam and gives a Result, or None where it has nothing to say of such a board.
"""

from collections.abc import Callable, Iterator

from edgeprov.doctor import kernel, npu, system, user_space
from edgeprov.doctor.exam import Exam
from edgeprov.doctor.findings import Finding, Result

Chain = dict[str, Callable[[Exam], Result | None]]

BOARD: Chain = {"device tree": system.device_tree}
GPU: Chain = {
    "GPU's kernel driver": kernel.driver,
    "GPU's device node": kernel.node,
    "user-space driver": user_space.driver,
    "driver's fit": user_space.fit,
    "ICD file": user_space.icd_file,
    "libOpenCL.so": user_space.library,
    "platform": user_space.platform,
    "device": user_space.device,
    "kernel": user_space.kernel,
    "FP16": user_space.fp16,
    "engines' OpenCL": user_space.engines,
}
NPU: Chain = {
    "NPU's kernel driver": npu.driver,
    "NPU's device node": npu.node,
    "NPU's runtime": npu.runtime,
}
INDEPENDENT: Chain = {
    "Vivante NPU": npu.vivante,
    "installation": system.installation,
    "libraries": system.libraries,
    "word size": system.word_size,
    "governor": system.governor,
    "CPU's clock": system.cpu_clock,
    "temperature": system.temperature,
    "memory": system.memory,
    "disk": system.disk,
    "clock": system.clock,
    "Ansible's modules": system.ansible_modules,
}
"""None of these depends on another."""


def diagnose(exam: Exam) -> list[Finding]:
    uses = exam.board.uses
    return [
        *_walk(BOARD, exam),
        *(_walk(GPU, exam, needed=exam.needs_opencl) if uses("opencl") else ()),
        *(_walk(NPU, exam, needed=uses("npu")) if uses("npu") or exam.facts.npus else ()),
        *(finding for link in INDEPENDENT.items() for finding in _walk(dict([link]), exam)),
    ]


def _walk(chain: Chain, exam: Exam, needed: bool = True) -> Iterator[Finding]:
    """Up to the first broken link, since all after it would only show that one again."""
    for link, check in chain.items():
        if result := check(exam):
            yield Finding.of(link, result, needed)
            if result.state == "broken":
                return
