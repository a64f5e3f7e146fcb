"""The `shell` command."""

import os
import shlex
import sys

from edgeprov.ansible_api import login
from edgeprov.ansible_api.inventory import Lab
from edgeprov.board import layout
from edgeprov.util import masking
from edgeprov.util.errors import InputError

_START_SHELL = (
    '[ -x "${SHELL-}" ] || SHELL=/bin/sh; [ ! -r "$1" ] || exec sh "$1" "$SHELL" -l; '
    'echo "The board has not been provisioned." >&2; exec "$SHELL" -l'
)


def main(lab: Lab, *, dry_run: bool) -> None:
    """Replace this process by ssh, adb or sh, which then has the terminal and the exit status."""
    if len(lab.boards) > 1:
        raise InputError(f"{len(lab.boards)} boards are selected. Name one with --board.")
    [board] = lab.boards
    if not board.deployable:
        raise InputError(f"{board.name} is only a target for `edgeprov build`, and has no shell.")
    with_env = f"{layout.current(board.settings.prefix)}/with-env"
    remote_command = shlex.join(["sh", "-c", _START_SHELL, "sh", with_env])
    command = login.command(lab, board, remote_command, terminal=sys.stdin.isatty())
    if dry_run:
        print(masking.mask(shlex.join(command)))
        return
    print(f"Opening a shell on {board.label}", file=sys.stderr, flush=True)
    os.execvp(command[0], command)
