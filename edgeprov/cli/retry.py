"""The boards of a lab whose last provisioning failed."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from edgeprov.build.cache import Cache
from edgeprov.build.locks import locked
from edgeprov.config.inventory import Lab
from edgeprov.hashing import fingerprint
from edgeprov.report import Report


class _Failed(BaseModel):
    version: Literal[1] = 1
    boards: set[str] = set()


def _file(lab: Lab) -> Path:
    folder = lab.every[0].inventory_dir.resolve()
    return Cache.default().root / "failed" / f"{fingerprint(str(folder))}.json"


def _read(lab: Lab) -> set[str]:
    try:
        return _Failed.model_validate_json(_file(lab).read_bytes()).boards
    except (FileNotFoundError, ValidationError):
        return set()


def narrow(lab: Lab) -> Lab:
    failed = _read(lab)
    return lab.having(lambda board: board.name in failed)


def record(lab: Lab, report: Report) -> None:
    """Boards that were not in this run stay as they were."""
    with locked(_file(lab).with_suffix(".lock"), "recording"):
        failed = _read(lab) - {board.name for board in report.boards}
        failed |= {board.name for board in report.boards if board.status != "ok"}
        _file(lab).write_text(_Failed(boards=failed).model_dump_json())
