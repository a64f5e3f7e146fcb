"""Whether an NPU's kernel driver, the runtime and a model fit each other."""

import re

from edgeprov.engines.base import Npu

VERSION_FILE = "version.txt"
"""A file of the runtime's build with its version, and of the model's with the toolkit's."""

ENABLE_OVERLAY = "Enable the image's overlay for the NPU (in rsetup, on a Radxa board), and reboot."
OVERLAY_OR_VENDOR_KERNEL = f"{ENABLE_OVERLAY} If there is no such overlay, boot a vendor kernel."

_ERRORS = re.compile(
    r"Mismatch driver version.*|Invalid RKNN model version \d+|This rknn model is for .*"
    r"|failed to open rknn device.*|.*only support NHWC src layout.*|failed to submit[^,]*"
)
_ADVICE = {
    "Mismatch": "Update the kernel, or give an older runtime in edgeprov_rknn_sources.",
    "Invalid": "Give a newer runtime in edgeprov_rknn_sources.",
    "This rknn": "Convert the model for this board.",
    "failed to open": "Add the login user to the group that owns /dev/dri, often video or render.",
    "NHWC": "Set edgeprov_rknn_input_layout to nhwc.",
}


def _numbers(text: str) -> list[int]:
    found = re.search(r"\d+(\.\d+)*", text)
    return [int(part) for part in found[0].split(".")] if found else []


def old_driver(version: str, oldest: str) -> str | None:
    """Return an error message if the driver is too old. An unreadable version is accepted."""
    if not (numbers := _numbers(version)) or numbers >= _numbers(oldest):
        return None
    return (
        f"The NPU's driver is {'.'.join(map(str, numbers))}, and {oldest} is needed. The driver "
        "comes with the kernel. Update the kernel, or lower edgeprov_rknn_min_driver."
    )


def wrong_driver(npus: tuple[Npu, ...]) -> str | None:
    if any(npu.driver.lower() == "rknpu" for npu in npus):
        return None
    need = "and the runtime needs Rockchip's driver RKNPU"
    if not npus:
        return f"The board shows no NPU, {need}. {OVERLAY_OR_VENDOR_KERNEL}"
    driver = npus[0].driver or "no driver"
    return f"{npus[0].device} is bound to {driver}, {need}. Boot a vendor kernel."


def old_runtime(runtime: str, toolkit: str) -> str | None:
    if _numbers(runtime)[:2] >= _numbers(toolkit)[:2]:
        return None
    return (
        f"The model is from toolkit {toolkit}, and the runtime is only {runtime}. Give runtime "
        f"{toolkit} in edgeprov_rknn_sources, or convert the model with the older toolkit."
    )


def runtime_error(log: str) -> str | None:
    """Find an error in the runtime's log. After some errors, the runtime still returns success."""
    if not (found := _ERRORS.search(log)):
        return None
    advice = (f". {text}" for sign, text in _ADVICE.items() if sign in found[0])
    return f"The RKNN runtime says: {found[0].strip()}{next(advice, '')}"
