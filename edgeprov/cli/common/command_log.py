"""Starting and ending the log of a command."""

import sys
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from edgeprov.util import log, run_log


def start(command: str, given: Mapping[str, Any]) -> None:
    """Prepare the log of a command that was given these flags."""
    # The values of these two flags may be secret.
    flags = {k: "..." if k in ("extra_vars", "args") else v for k, v in given.items() if v}
    words = " ".join(f"{name}={value}" for name, value in flags.items())
    inventory = Path(given.get("inventory") or "inventory")
    lab_folder = inventory.parent if inventory.is_file() else inventory
    run_log.current = run_log.RunLog(
        command, f"{version('edgeprov')}: {command} {words}", lab_folder
    )
    log.details.keep, log.details.verbose = run_log.current.write, bool(given.get("verbose"))


def end(message: str, only_if_open: bool) -> str | None:
    """Write the last message, and return the log's path if there is a log."""
    if not run_log.current or (only_if_open and not run_log.current.file):
        return None
    run_log.current.write(message)
    return str(run_log.current.file) if run_log.current.file else None


def name(file: str | None) -> None:
    if file:
        sys.stdout.flush()
        print(f"The log of this run is {file}", file=sys.stderr)
