"""Running the programs on the controller that control a board's power."""

import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path

from edgeprov.transport.shell import printable
from edgeprov.util import private_text
from edgeprov.util.errors import EdgeprovError

_TIMEOUT_SECONDS = 120


def cycle_with(command: str, folder: Path) -> None:
    """Run the user's command in that folder. No shell reads it."""
    run("edgeprov_power_cycle", shlex.split(command), folder=folder)


def run(
    title: str,
    command: list[str],
    *,
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
) -> str:
    """Return a command's output. Errors name `title`, because the command may hold a password."""
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
    except OSError as error:
        raise EdgeprovError(f"{title}: {command[0]} cannot be run: {error.strerror}.") from error
    except subprocess.TimeoutExpired as error:
        raise EdgeprovError(f"{title} had not ended after {_TIMEOUT_SECONDS} seconds.") from error
    if done.returncode:
        output = printable(done.stderr or done.stdout).strip().splitlines()[-3:]
        heading = f"{title} ended with status {done.returncode}."
        raise EdgeprovError(private_text.quote(heading, output))
    return done.stdout
