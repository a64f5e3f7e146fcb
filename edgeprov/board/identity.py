"""Checking that a board is what its profile says, and telling running machines apart."""

from edgeprov.board.facts import Facts
from edgeprov.config.board import Board
from edgeprov.config.profiles import profiles_that_fit
from edgeprov.platforms.arch import SYSTEM_NAMES
from edgeprov.transport import adb
from edgeprov.transport.shell import Reply
from edgeprov.util.errors import EdgeprovError
from edgeprov.util.hashing import fingerprint


def machine(reply: Reply) -> str:
    """Return the id of the running machine that replied. It is empty if the board hides that."""
    found = reply.lines("machine")
    return fingerprint(found) if found else ""


def require_deployable(board: Board) -> None:
    if board.deployable:
        return
    if board.settings.system == "android":
        raise EdgeprovError(
            f"Android is provisioned over adb. Set ansible_connection: {adb.CONNECTION}, or only "
            "make the libraries with `edgeprov build`."
        )
    raise EdgeprovError(
        "edgeprov_system: Only Linux and Android can be provisioned. For "
        f"{SYSTEM_NAMES[board.settings.system]}, make the libraries with `edgeprov build`."
    )


def check(board: Board, facts: Facts) -> None:
    """Raise an error if the probed board differs from what the inventory says."""
    if facts.android != (board.settings.system == "android"):
        raise EdgeprovError(
            f"The board runs {'Android' if facts.android else 'Linux'}, but is declared as "
            f"{SYSTEM_NAMES[board.settings.system]}. Check its address, or its edgeprov_board."
        )
    if not board.profile.fits(facts.compatible):
        named = facts.compatible[:1] if facts.android else facts.compatible
        fitting = [profile.name for profile in profiles_that_fit(named, board.inventory_dir)]
        found = f"it has no device tree, and runs {facts.arch}"
        if facts.compatible:
            origin = "Android" if facts.android else "its device tree"
            found = f"{origin} says {' '.join(facts.compatible)}"
        choices = " or ".join(fitting) or "generic, or your own profile"
        raise EdgeprovError(
            f"The board does not match the profile {board.profile.name}: {found}. Check its "
            f"address, or set edgeprov_board: {choices}"
        )
    if conflicts := board.conflicts(facts.arch):
        causes = " ".join(f"{key}: {cause}" for key, cause in conflicts)
        raise EdgeprovError(f"The board's user space is {facts.arch}. {causes}")
