"""Which boards --board and --limit mean. A typing error must never select more of them."""

from pathlib import Path

from ansible import constants
from ansible.errors import AnsibleError
from ansible.inventory.manager import InventoryManager, split_host_pattern

from edgeprov.config.board import Board
from edgeprov.config.profiles import load_profiles
from edgeprov.util.errors import InputError
from edgeprov.util.fields import unknown_name


def within_limit(manager: InventoryManager, limit: str) -> set[str]:
    """Name the hosts that a pattern selects. Each of its parts must match a host or a group."""
    if not limit:
        return {host.name for host in manager.get_hosts()}
    constants.set_constant("HOST_PATTERN_MISMATCH", "error")
    try:
        manager.subset(limit)
        if all(map(_is_empty_file, split_host_pattern(limit))):  # Ansible would select every host.
            raise InputError(f"--limit: {limit!r} names nothing. For every board, use --limit all.")
        return {host.name for host in manager.get_hosts()}
    except AnsibleError as error:
        cause = error.message.replace(
            "Could not match supplied host pattern, ignoring:", "No host or group matches"
        )
        raise InputError(f"--limit: {cause.rstrip('.')}. Correct the pattern {limit!r}.") from error


def _is_empty_file(pattern: str) -> bool:
    return pattern.startswith("@") and not Path(pattern[1:]).read_bytes().strip()


def select(boards: list[Board], name: str) -> list[Board]:
    """Select the board of that name, or else that profile's boards. Real boards are preferred."""
    wanted = name.strip().lower()
    exact = [board for board in boards if board.name == name.strip()]
    if named := exact or [board for board in boards if board.name.lower() == wanted]:
        if len(named) > 1:
            names = " or ".join(board.name for board in named)
            raise InputError(
                f"--board: {name!r} could mean {names}. Type the name in its exact letter case."
            )
        return named
    if kind := [board for board in boards if board.profile.name == wanted]:
        return [board for board in kind if not board.settings.virtual] or kind
    if wanted in load_profiles(boards[0].inventory_dir):
        raise InputError(
            f"--board: No host in the inventory has edgeprov_board: {wanted}. Add one."
        )
    known = {board.name for board in boards} | {board.profile.name for board in boards}
    raise InputError(f"--board: {unknown_name('board or profile', name, known)}")
