"""The conditions that steps check before they work on a board. Each raises an error."""

from collections.abc import Collection

from edgeprov.board import fixed_clocks, layout, ownership, system_files
from edgeprov.board.environment import Environment
from edgeprov.config import build_host
from edgeprov.plan import drift
from edgeprov.plan.changes import changes_for
from edgeprov.plan.plan import Plan
from edgeprov.platforms.arch import lacking_features
from edgeprov.steps.common.session import BoardSession
from edgeprov.util.errors import EdgeprovError

PROVISION_FIRST = "Run `edgeprov provision` first."


def require_no_conflict(session: BoardSession, environment: Environment) -> None:
    """Refuse a board on which going live would replace the user's own files."""
    wanted = system_files.choose(environment, session.facts).wanted
    ownership.require_no_conflict(session.facts, session.prefix, wanted)


def require_possible_settings(session: BoardSession) -> None:
    """Refuse a fixed frequency, a version of Python or a kind of CPU that the board lacks."""
    problems = list(fixed_clocks.problems(session.board, session.facts))
    found = session.facts.python
    for name, engine in session.board.engines.items():
        variable = f"edgeprov_{name}_python"
        if engine.board_python and found is None:
            problems.append(f"{variable}: The board has no python3. Install it, or remove this.")
        elif engine.board_python and found not in ("", engine.board_python):
            problems.append(f'{variable}: The board has Python {found}. Set this to "{found}".')
        if lack := lacking_features(engine.cpu_features, session.facts.cpu_features):
            problems.append(f"edgeprov_{name}_arch: {lack} Remove this variable.")
    if problems:
        raise EdgeprovError("\n".join(problems))


def require_tools(plan: Plan) -> None:
    """Refuse an engine that the plan's compiler or CMake is too old to build."""
    if plan.board.engines and (causes := build_host.unbuildable(plan.board, plan.toolchain)):
        raise EdgeprovError("\n".join(f"edgeprov_engines: {cause}" for cause in causes))


def require_live(session: BoardSession) -> None:
    """Refuse a board that has no intact live generation."""
    if not session.facts.live:
        raise EdgeprovError(f"{drift.NOT_PROVISIONED} {PROVISION_FIRST}")
    folder = layout.generation_folder(session.facts.live)
    if folder not in (*session.facts.intact, *session.facts.of_another_user):
        raise EdgeprovError(f"The board's live generation is damaged. {PROVISION_FIRST}")


def require_as_declared(session: BoardSession, engines: Collection[str]) -> None:
    """Refuse a board on which these engines differ from the inventory.

    Otherwise a result would be stored under a generation that did not produce it.
    """
    plan = session.make_plan()
    others = plan.setups.keys() - engines
    session.report.drift = drift.describe(plan, changes_for(plan, others))
    if plan.generation(others).id != plan.facts.live or plan.missing_parts(engines):
        raise EdgeprovError("\n".join([*session.report.drift, PROVISION_FIRST]))
