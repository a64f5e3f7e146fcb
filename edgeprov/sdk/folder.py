"""Writing an SDK's folder. A later run replaces only the files that an earlier one has listed."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from edgeprov.util.atomic_write import SCRATCH_PREFIX, atomic_write, scratch_folder
from edgeprov.util.errors import InputError

_LISTING = ".edgeprov-sdk.json"


class _Listing(BaseModel):
    version: Literal[1] = 1
    files: list[str]


def earlier_files(folder: Path) -> list[str]:
    """List the files of the SDK in a folder. A folder that holds anything else is refused."""
    if not os.path.lexists(folder) or (folder.is_dir() and _is_empty(folder)):
        return []
    try:
        return _Listing.model_validate_json((folder / _LISTING).read_bytes()).files
    except (OSError, ValidationError) as error:
        raise InputError(
            f"{folder} exists, and is not an SDK that edgeprov wrote. Name a new folder."
        ) from error


def _is_empty(folder: Path) -> bool:
    """A new file system has lost+found, and a killed run leaves its temporary folder."""
    names = (path.name for path in folder.iterdir())
    return all(name == "lost+found" or name.startswith(SCRATCH_PREFIX) for name in names)


@contextlib.contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Give an empty folder, whose files replace those of the earlier SDK if the block succeeds."""
    listed = set(earlier_files(folder))
    with _scratch_in(folder) as scratch:
        yield scratch
        fresh, present = _files_in(scratch), _files_in(folder)
        if taken := sorted((fresh & present) - listed):
            raise InputError(
                f"The SDK needs {folder / taken[0]}, and did not make it. Move it away."
            )
        _list(folder, listed | fresh)  # An interrupted run leaves files of both SDKs.
        for name in present & listed:
            (folder / name).unlink()
            with contextlib.suppress(OSError):  # Only empty folders go. The listing keeps the top.
                os.removedirs((folder / name).parent)
        for name in fresh:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(scratch / name, folder / name)
        _list(folder, fresh)


@contextlib.contextmanager
def _scratch_in(folder: Path) -> Iterator[Path]:
    """Give a temporary folder inside the SDK's. Its parent may be another file system."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with scratch_folder(folder) as scratch:
            yield scratch
    finally:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()


def _files_in(folder: Path) -> set[str]:
    """List the files and the symbolic links, without following any link."""
    paths = (Path(top, name) for top, folders, files in os.walk(folder) for name in folders + files)
    return {str(path.relative_to(folder)) for path in paths if path.is_symlink() or path.is_file()}


def _list(folder: Path, names: set[str]) -> None:
    with atomic_write(folder / _LISTING) as draft:
        draft.write_text(_Listing(files=sorted(names)).model_dump_json(), encoding="utf-8")
