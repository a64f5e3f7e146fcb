"""Writing a file so that readers see either the old content or all of the new."""

import contextlib
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from edgeprov.util import lock_owner

SCRATCH_PREFIX = ".edgeprov-scratch-"
"""Starts the name of each temporary file or folder that lies among the user's files."""


@contextlib.contextmanager
def atomic_write(file: Path) -> Iterator[Path]:
    """Give a temporary file, which replaces `file` if the block succeeds. The mode is kept.

    If `file` is a symbolic link, its target is replaced. Each writer has its own temporary file.
    """
    file = file.resolve()
    _delete_leftovers(file.parent)
    # The suffix is kept, because some readers take the format from it.
    name = f"{SCRATCH_PREFIX}{lock_owner.token()}_{uuid.uuid4().hex[:8]}{file.suffix}"
    draft, existed = file.with_name(name), file.exists()
    draft.touch(mode=0o600 if existed else 0o666)  # The existing file may be private.
    try:
        yield draft
        if existed:
            shutil.copymode(file, draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Give a temporary folder among the user's files. A later run deletes a killed run's."""
    _delete_leftovers(parent)
    with TemporaryDirectory(dir=parent, prefix=f"{SCRATCH_PREFIX}{lock_owner.token()}_") as folder:
        yield Path(folder)


def _delete_leftovers(folder: Path) -> None:
    """Delete the temporary files and folders that killed runs have left."""
    for draft in folder.glob(f"{SCRATCH_PREFIX}*_*"):
        if lock_owner.known_to_be_dead(draft.name.removeprefix(SCRATCH_PREFIX).partition("_")[0]):
            with contextlib.suppress(OSError):  # The file may belong to another user.
                if draft.is_dir() and not draft.is_symlink():
                    shutil.rmtree(draft)
                else:
                    draft.unlink()
