"""The boards of a lab whose last provisioning failed."""

from collections.abc import Collection
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from edgeprov.build.cache import Cache
from edgeprov.build.locks import locked
from edgeprov.config.inventory import Lab
from edgeprov.hashing import fingerprint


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


def record(lab: Lab, succeeded: Collection[str] = ()) -> None:
    """The other selected boards have failed. Those that were not selected stay as they were."""
    with locked(_file(lab).with_suffix(".lock"), "recording"):
        failed = (_read(lab) | {board.name for board in lab.boards}) - set(succeeded)
        _file(lab).write_text(_Failed(boards=failed).model_dump_json())
