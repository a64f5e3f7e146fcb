"""The commands that change a board. They use sudo only if the login user needs it."""

from collections.abc import Iterable

from edgeprov.board import clock_settings
from edgeprov.board.clock_settings import ClockSetting
from edgeprov.board.records import Proofs
from edgeprov.board.system_files import SystemFile
from edgeprov.steps.common.session import BoardSession
from edgeprov.transport.shell import FOR_APT, NO_EXTRA, ExtraLimits, Reply
from edgeprov.util.errors import EdgeprovError
from edgeprov.util.private_text import PrivateArgument
from edgeprov.util.streams import Stream


def run_as_root(
    session: BoardSession,
    script: str,
    *arguments: str,
    data: bytes | Stream = b"",
    extra: ExtraLimits = NO_EXTRA,
) -> Reply:
    """Run a script that writes. The caller decides whether the board counts as changed."""
    return session.shell.run(script, *arguments, root=_needs_root(session), data=data, extra=extra)


def change(
    session: BoardSession,
    script: str,
    *arguments: str,
    data: bytes | Stream = b"",
    extra: ExtraLimits = NO_EXTRA,
) -> Reply:
    """Run a script that writes, and report the board as changed."""
    reply = run_as_root(session, script, *arguments, data=data, extra=extra)
    session.report.changed = True
    return reply


def set_clocks(session: BoardSession, settings: Iterable[ClockSetting], prefix: str = "") -> None:
    arguments = clock_settings.script_arguments(settings, session.facts)
    # On Android, clocks need root even where the prefix does not.
    root = _needs_root(session) or session.facts.android_root == "su"
    session.report.changed = True  # The script may fail after it has set some of them.
    session.shell.run("clocks", prefix or session.prefix, *arguments, root=root)


def switch(session: BoardSession, generation_id: str, proofs: Proofs) -> None:
    """Store a generation's proofs, and make it the live one with one rename."""
    content = PrivateArgument(proofs.model_dump_json(indent=2))  # It has the engines' build flags.
    change(session, "switch", session.prefix, generation_id, content)
    session.report.generation = generation_id


def write_files(session: BoardSession, files: Iterable[SystemFile]) -> None:
    """Write files outside the prefix, and record them so that `remove` can undo that."""
    words = []
    for file in files:
        words += [file.kind, file.path, PrivateArgument(file.content)]
    if words:
        change(session, "write_files", session.prefix, *words)


def install_package(session: BoardSession, name: str) -> None:
    """Install a package from the board's own repositories."""
    change(session, "install_package", session.prefix, "", name, extra=FOR_APT)


def _needs_root(session: BoardSession) -> bool:
    facts = session.facts
    if facts.android and not (facts.privileged or facts.android_root):
        raise EdgeprovError(
            f"adb's shell cannot write to {session.prefix}. That happens after a run under "
            "`adb root`. Run `adb root` again."
        )
    return not facts.privileged
