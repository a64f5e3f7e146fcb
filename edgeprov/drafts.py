"""Writing a file whole or not at all."""

import contextlib
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def draft_of(file: Path) -> Iterator[Path]:
    """It takes the file's place and mode if the block ends well. Each writer has its own."""
    draft, existed = file.with_name(f".{uuid.uuid4().hex}"), file.exists()
    draft.touch(mode=0o600 if existed else 0o666)  # The file may be a private one.
    try:
        yield draft
        if existed:
            shutil.copymode(file, draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
