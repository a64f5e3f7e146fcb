"""The secrets that only a board still holds. Its programs may print them."""

from edgeprov.board.records import Manifest
from edgeprov.config.board import Board
from edgeprov.util import masking


def register(board: Board, manifest: Manifest) -> None:
    """Register a generation's vaulted values and apps' commands, where the inventory's differ."""
    # Release 0.2.0 did not list a value that a lookup had decrypted.
    for name in {*manifest.secret_variables, *board.secret_env}:
        masking.register(manifest.variables.get(name, ""), public=board.settings.env.get(name, ""))
    for name, installed in manifest.apps.items():
        declared = board.settings.apps.get(name)
        commands = f"{declared.check} {declared.service}" if declared else ""
        for command in filter(None, [installed.check, installed.service]):
            masking.register_long_words(command, public=commands)
