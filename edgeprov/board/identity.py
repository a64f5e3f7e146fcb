"""Is a board what its profile says?"""

from edgeprov import adb
from edgeprov.arch import SYSTEM_NAMES
from edgeprov.board.facts import Facts
from edgeprov.config.board import Board
from edgeprov.config.profiles import profiles_that_fit
from edgeprov.errors import EdgeprovError


def require_deployable(board: Board) -> None:
    if board.deployable:
        return
    if board.settings.system == "android":
        raise EdgeprovError(
            f"Android is provisioned over adb. Set ansible_connection: {adb.CONNECTION}, or only "
            "make the libraries with `edgeprov build`"
        )
    raise EdgeprovError(
        "edgeprov_system: only Linux and Android are provisioned. For "
        f"{SYSTEM_NAMES[board.settings.system]}, make the libraries with `edgeprov build`"
    )


def check(board: Board, facts: Facts) -> None:
    if facts.android != (board.settings.system == "android"):
        raise EdgeprovError(
            f"it runs {'Android' if facts.android else 'Linux'}, and is declared as "
            f"{SYSTEM_NAMES[board.settings.system]}. Check its address, or its edgeprov_board"
        )
    if not board.profile.fits(facts.compatible):
        named = facts.compatible[:1] if facts.android else facts.compatible
        fitting = [profile.name for profile in profiles_that_fit(named, board.inventory_dir)]
        seems = f"it has no device tree, and runs {facts.arch}"
        if facts.compatible:
            witness = "Android" if facts.android else "its device tree"
            seems = f"{witness} says {' '.join(facts.compatible)}"
        raise EdgeprovError(
            f"this is no {board.profile.name}: {seems}. Check its address, or set "
            f"edgeprov_board: {' or '.join(fitting) or 'generic, or a profile of your own'}"
        )
    if conflicts := board.conflicts(facts.arch):
        causes = "; ".join(f"{key}: {cause}" for key, cause in conflicts)
        raise EdgeprovError(f"the board's user space is {facts.arch}. {causes}")
