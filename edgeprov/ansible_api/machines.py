"""Finding the boards of one ansible-playbook that are one running machine.

Each task has its own process. So the task `identify` writes each board's machine into Ansible's
temporary folder, and the next task starts when every board has done that.
"""

from collections.abc import Iterable
from pathlib import Path

from ansible import constants

from edgeprov.util.errors import EdgeprovError
from edgeprov.util.hashing import fingerprint


def _folder() -> Path:
    return Path(constants.DEFAULT_LOCAL_TMP, "edgeprov-machines")


def record(board: str, machine: str, boards_elsewhere: Iterable[str]) -> None:
    """Store a board's machine. `boards_elsewhere` are known to be it, and may be in no play."""
    folder = _folder() / fingerprint(machine)
    folder.mkdir(parents=True, exist_ok=True)
    for name in (board, *boards_elsewhere):
        (folder / fingerprint(name)).write_text(name, "utf-8")
    (_folder() / f"of-{fingerprint(board)}").write_text(folder.name)


def require_own(board: str) -> None:
    """Refuse a board that is the same machine as another one."""
    link = _folder() / f"of-{fingerprint(board)}"
    if not link.exists():
        return
    names = {file.read_text("utf-8") for file in (_folder() / link.read_text()).iterdir()}
    if others := sorted(names - {board}):
        raise EdgeprovError(
            f"{board} is the same running machine as {', '.join(others)}, so edgeprov has left "
            "it alone. Correct ansible_host or the ssh arguments, or remove one of these boards "
            "from the inventory."
        )
