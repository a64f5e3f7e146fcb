"""Whether the login user can open an accelerator's device node."""

from pathlib import PurePosixPath

from edgeprov.board.hooks import Hook
from edgeprov.doctor.exam import Exam
from edgeprov.doctor.findings import Remedy, Result
from edgeprov.doctor.symptoms import Device, Node

_SAFE_GROUPS = ("video", "render")


def drm_nodes(exam: Exam, device: Device) -> list[str]:
    """Its own, if the kernel says which those are."""
    return device.drm_nodes or [path for path in exam.symptoms.nodes if "/dri/" in path]


def access(exam: Exam, paths: list[str], symptom: str = "") -> Result:
    """Any one of those nodes will do."""
    symptoms = exam.symptoms
    nodes, user = [symptoms.nodes[p] for p in paths if p in symptoms.nodes], symptoms.text("user")
    if not nodes:
        return Result(
            "broken",
            f"its driver is bound, and there is no {' or '.join(paths) or 'node in /dev/dri'}",
            "See why in the kernel's log. In a container, pass the device in",
        )
    if usable := next((node for node in nodes if node.usable), None):
        return Result("ok", f"{user} can open {usable.path}")
    node = nodes[0]
    group = symptoms.groups.get(node.group_id)
    name = group.name if group else node.group_id
    fault = f"{user} may not open {node.path} ({node.mode}, group {name}){symptom}"
    if not (group and node.mode[4:6] == "rw" and node.group_id != "0"):
        return _closed(exam, node, fault)
    if user in group.members:
        return Result("broken", f"{fault}: this login is older than the membership", "Log in again")
    remedy = Remedy(f"add {user} to the group {name}", admit=(user, name))
    return Result(
        "broken",
        f"{fault}, since that user is not in the group",
        f"Add {user} to the group {name}, and log in again",
        remedy if name in _SAFE_GROUPS else None,
    )


def _closed(exam: Exam, node: Node, fault: str) -> Result:
    """No group has it."""
    if exam.facts.android:
        return Result("broken", fault, "Use `adb root`, or an image that lets adb's shell have it")
    user, name = exam.symptoms.text("user"), PurePosixPath(node.path).name
    path = f"/etc/udev/rules.d/99-edgeprov-{name}.rules"
    rule = f'KERNEL=="{name}", GROUP="video", MODE="0660"'
    remedy = Remedy(
        f"write {path} with {rule}, give {node.path} to that group now, and add {user} to it",
        (Hook("file", path, f"{rule}\n"),),
        (user, "video", node.path),
    )
    return Result(
        "broken",
        f"{fault}. A check made as root would hide that",
        f"Add the udev rule {rule}, and add {user} to the group video",
        remedy if any(group.name == "video" for group in exam.symptoms.groups.values()) else None,
    )
