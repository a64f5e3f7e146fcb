"""Is a board what its profile says?"""

from edgeprov.board.facts import Facts
from edgeprov.config.board import Board
from edgeprov.config.profiles import load_profiles
from edgeprov.errors import EdgeprovError


def check(board: Board, facts: Facts) -> None:
    if not board.profile.fits(facts.compatible):
        profiles = load_profiles(board.inventory_dir).values()
        fitting = [p.name for p in profiles if p.spec.compatible and p.fits(facts.compatible)]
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
