"""The kernel's side of the GPU."""

from edgeprov.doctor import nodes
from edgeprov.doctor.exam import Exam
from edgeprov.doctor.findings import Result
from edgeprov.doctor.symptoms import Device

OPEN_DRIVERS = ("panfrost", "panthor", "lima")
_VENDORS_NODES = {"mali": "/dev/mali0", "kgsl": "/dev/kgsl-3d0"}


def gpu(exam: Exam) -> Device | None:
    if found := exam.symptoms.devices(r"^[0-9a-f]+\.(gpu|mali|bifrost|qcom,kgsl-3d0)"):
        return found[0]
    return Device("the GPU", "mali", []) if "/dev/mali0" in exam.symptoms.nodes else None


def driver(exam: Exam) -> Result:
    found, expected = gpu(exam), exam.board.profile.spec.gpu
    if found and found.driver:
        version = exam.symptoms.text("kbase")
        return Result("ok", f"{found.name} is bound to {found.driver} {version}".strip())
    if exam.facts.android or not (found or expected):  # Android hides much of /sys.
        return Result("unchecked", "the board shows no GPU among its platform devices")
    if found:
        return Result(
            "broken",
            f"{found.name} is bound to no driver",
            "Load the GPU's module, or boot the vendor's kernel. Its log says if the driver failed",
        )
    return Result(
        "broken",
        f"the kernel has no device for the {expected}",
        "Enable the GPU's node in the device tree, or with the image's overlay",
    )


def node(exam: Exam) -> Result | None:
    if not ((found := gpu(exam)) and found.driver):
        return None
    if found.driver in OPEN_DRIVERS:
        return nodes.access(exam, [n for n in nodes.drm_nodes(exam, found) if "render" in n])
    paths = [path for name, path in _VENDORS_NODES.items() if name in found.driver]
    return nodes.access(exam, paths) if paths else None
