"""Moving a board's builds to another machine when the controller cannot run bubblewrap.

Another machine's compiler gives other build keys. So the builds move only if one that needs
bubblewrap is missing on the board, in the cache, and in the shared cache or bundle.
"""

import dataclasses
from collections.abc import Collection

from edgeprov.builds import bubblewrap
from edgeprov.builds.cache import Cache
from edgeprov.builds.recipe import Build
from edgeprov.builds.toolchain import Toolchain
from edgeprov.config import build_host
from edgeprov.plan.plan import Plan


def apply(plan: Plan) -> Plan:
    """Return the plan, or the same plan with its builds on a builder or the board."""
    toolchain = build_host.alternative(plan.board, plan.facts)
    if not toolchain or _lock_forbids(plan, toolchain):
        return plan

    def moved(reason: str) -> Plan:
        return dataclasses.replace(plan, fallback=build_host.ToolchainChoice(toolchain, reason))

    if plan.board.bundle:
        # The machine that made the bundle may have had to move the builds.
        candidate = moved("because the bundle has those builds")
        if _to_make(plan, plan.setups) and not _to_make(candidate, plan.setups):
            return candidate
    elif _blocked_build(plan, plan.setups):
        return moved(f"because this machine cannot run bubblewrap ({bubblewrap.failure()})")
    return plan


def problem(plan: Plan, engines: Collection[str]) -> str | None:
    """Explain why this machine cannot make these engines' builds, and how to fix that."""
    build = None if plan.board.bundle else _blocked_build(plan, engines)
    if not build:
        return None
    return (
        f"{bubblewrap.problem(str(build.toolchain))}\n"
        "Or build on another machine: set edgeprov_build_on to board or builder."
    )


def _lock_forbids(plan: Plan, toolchain: Toolchain) -> bool:
    """Whether --locked is given, and the lock has the board's builds by another compiler."""
    board = plan.board
    if not (board.settings.locked and board.lock and board.name in board.lock.boards):
        return False
    return toolchain.name_in_lock not in board.lock.toolchains(board.name)


def _blocked_build(plan: Plan, engines: Collection[str]) -> Build | None:
    """Return a build that must be made in a sandbox, if this machine cannot create one."""
    # The cheapest question comes first, so a run with nothing to build starts no program.
    uncached = _to_make(plan, engines, ask_remote=False)
    if any(map(_needs_sandbox, uncached)) and bubblewrap.failure():
        return next(filter(_needs_sandbox, _to_make(plan, engines)), None)
    return None


def _needs_sandbox(build: Build) -> bool:
    return bool(build.toolchain and build.toolchain.root)


def _to_make(plan: Plan, engines: Collection[str], ask_remote: bool = True) -> list[Build]:
    """List what these engines need, except copies of the lab's own files."""
    resolver = plan.board.resolver(Cache.default())
    needed = [each for name in engines for each in plan.needed_in_cache(name) if not each.is_local]
    return resolver.to_make(needed, resolver.is_obtainable if ask_remote else None)
