"""Is a board what its profile says?"""

from edgeprov.arch import SYSTEM_NAMES
from edgeprov.board.facts import Facts
from edgeprov.config.board import Board
from edgeprov.config.profiles import profiles_that_fit
from edgeprov.errors import EdgeprovError


def require_linux(board: Board) -> None:
    if (system := board.settings.system) != "linux":
        raise EdgeprovError(
            f"edgeprov_system: only Linux is provisioned. For {SYSTEM_NAMES[system]}, "
            "make the libraries with `edgeprov build`"
        )


def check(board: Board, facts: Facts) -> None:
    if not board.profile.fits(facts.compatible):
        fitting = [p.name for p in profiles_that_fit(facts.compatible, board.inventory_dir)]
        seems = f"it has no device tree, and runs {facts.arch}"
        if facts.compatible:
            seems = f"its device tree says {' '.join(facts.compatible)}"
        raise EdgeprovError(
            f"this is no {board.profile.name}: {seems}. Check its address, or set "
            f"edgeprov_board: {' or '.join(fitting) or 'generic, or a profile of your own'}"
        )
    if conflicts := board.conflicts(facts.arch):
        causes = "; ".join(f"{key}: {cause}" for key, cause in conflicts)
        raise EdgeprovError(f"the board's user space is {facts.arch}. {causes}")
