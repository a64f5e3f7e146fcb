"""The conditions that steps check before they work on a board. Each raises an error."""

from collections.abc import Collection

from edgeprov.board import fixed_clocks, ownership, system_files
from edgeprov.board.environment import Environment
from edgeprov.plan import drift
from edgeprov.plan.changes import changes_for
from edgeprov.steps.common.session import BoardSession
from edgeprov.util.errors import EdgeprovError

PROVISION_FIRST = "Run `edgeprov provision` first."


def require_no_conflict(session: BoardSession, environment: Environment) -> None:
    """Refuse a board on which going live would replace the user's own files."""
    wanted = system_files.choose(environment, session.facts).wanted
    ownership.require_no_conflict(session.facts, session.prefix, wanted)


def require_possible_settings(session: BoardSession) -> None:
    """Refuse a fixed frequency, or a version of Python, that the board does not have."""
    problems = list(fixed_clocks.problems(session.board, session.facts))
    found = session.facts.python
    for name, engine in session.board.engines.items():
        variable = f"edgeprov_{name}_python"
        if engine.board_python and found is None:
            problems.append(f"{variable}: The board has no python3. Install it, or remove this.")
        elif engine.board_python and found not in ("", engine.board_python):
            problems.append(f'{variable}: The board has Python {found}. Set this to "{found}".')
    if problems:
        raise EdgeprovError("\n".join(problems))


def require_live(session: BoardSession) -> None:
    """Refuse a board that has no intact live generation."""
    if not session.facts.live:
        raise EdgeprovError(f"{drift.NOT_PROVISIONED} {PROVISION_FIRST}")
    if not session.facts.live_is_intact:
        raise EdgeprovError(f"The board's live generation is damaged. {PROVISION_FIRST}")


def require_as_declared(session: BoardSession, engines: Collection[str]) -> None:
    """Refuse a board on which these engines differ from the inventory.

    Otherwise a result would be stored under a generation that did not produce it.
    """
    plan = session.make_plan()
    others = plan.setups.keys() - engines
    session.report.drift = drift.describe(plan, changes_for(plan, others))
    if plan.generation(others).id != plan.facts.live or plan.missing_parts(engines):
        raise EdgeprovError(" ".join([*session.report.drift, PROVISION_FIRST]))
