"""Reading a board's state. Nothing here changes the board."""

from collections.abc import Iterable
from dataclasses import replace

from edgeprov.board import identity, opencl, system_files
from edgeprov.board.facts import Facts
from edgeprov.board.probe import parse
from edgeprov.builds.cache import Cache
from edgeprov.config.board import Board
from edgeprov.config.settings import DriverPackage
from edgeprov.plan import partial
from edgeprov.steps.common import earlier_secrets
from edgeprov.steps.common.session import BoardSession
from edgeprov.transport import shell
from edgeprov.util import stat_cache
from edgeprov.util.errors import EdgeprovError

_FROM_CONTENTS = (
    "versions", "library", "target", "dangling", "unreadable", "content",
    "intact", "damaged", "wrong_mode", "private_tree",
)  # fmt: skip
"""The kinds of record that scripts/probe/contents.sh leaves out if no file has changed."""


def probe(session: BoardSession, quick: bool = False) -> Facts:
    """Update the session's facts, and refuse a board that is not what the inventory says.

    A quick probe hashes the board's files only if their sizes, times or inodes have changed.
    """
    facts = update_facts(session, quick)
    identity.check(session.board, facts)
    if session.board.tunings:
        facts.driver_digest = opencl.digest(session.board, facts)
    session.board = partial.complete(session.board, facts)
    session.state.engines = [*session.board.engines]
    if facts.unchecked:
        verify(session, _wanted_folders(session))
    return facts


def update_facts(session: BoardSession, quick: bool = False) -> Facts:
    """Update the session's facts, whatever the board turns out to be."""
    facts = session.state.facts = read_facts(session, quick=quick)
    session.state.probed = True
    earlier_secrets.register(session.board, facts.manifest)
    session.report.generation, session.report.abi = facts.live, facts.abi
    return facts


def read_facts(session: BoardSession, prefix: str = "", quick: bool = False) -> Facts:
    """Run the probe, and return its facts. The session keeps its earlier ones."""
    identity.require_deployable(session.board)
    settings = session.board.settings
    library, driver = settings.opencl_library or "", settings.opencl_driver
    package = driver.package if isinstance(driver, DriverPackage) else ""
    slot = stat_cache_slot(session.board, session.cache, prefix)
    known = slot.read() if quick and not settings.verify else None
    arguments = [prefix or settings.prefix, library, package, known.stamp if known else ""]
    reply = session.shell.run("probe", *arguments, *system_files.PROBED)
    if known and reply.lines("same_stamp"):
        reply.add(known.results)
    else:  # Damage is stored too, so that a later quick probe knows of it.
        results = {kind: reply.lines(kind) for kind in _FROM_CONTENTS}
        slot.write(stat_cache.Entry(stamp=reply.text("stamp"), results=results))
    facts = parse(reply, settings.arch)
    if facts.android_root == "su":  # SELinux hides much of /sys from adb's shell.
        seen_by_root = parse(session.shell.run("probe", *arguments, root=True))
        facts.clocks, facts.npus = seen_by_root.clocks, seen_by_root.npus
        facts.heat = seen_by_root.heat
    return facts


def stat_cache_slot(board: Board, cache: Cache, prefix: str = "") -> stat_cache.Slot:
    """Return the place where the last probe of this board has left what it read from files."""
    lab, prefix = str(board.inventory_dir.resolve()), prefix or board.settings.prefix
    return stat_cache.Slot.of(cache.root, lab, board.name, prefix, shell.source("probe"))


def verify(session: BoardSession, folders: Iterable[str], facts: Facts | None = None) -> None:
    """Hash those of these folders that the probe has skipped, and add the result to the facts."""
    facts = facts or session.facts
    if due := sorted(set(folders) & set(facts.unchecked)):
        reply = session.shell.run("verify", session.prefix, *due)
        facts.intact += reply.lines("intact")
        facts.damaged |= reply.grouped("damaged")
        facts.wrong_modes |= reply.grouped("wrong_mode")
        facts.of_another_user += reply.lines("private_tree")
        facts.unchecked = [folder for folder in facts.unchecked if folder not in due]


def _wanted_folders(session: BoardSession) -> list[str]:
    try:
        plan = session.make_plan()
        # What the board has can decide whether the builds move to another machine.
        return [*plan.folders(), *replace(plan, fallback=None).folders()]
    except EdgeprovError:  # The step that needs the plan reports this error.
        return []
