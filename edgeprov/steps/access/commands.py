"""The commands that change a board. They use sudo only if the login user needs it."""

from collections.abc import Iterable, Mapping

from edgeprov.board import clock_settings
from edgeprov.board.clock_settings import ClockSetting
from edgeprov.board.facts import Facts
from edgeprov.board.records import Proofs
from edgeprov.board.system_files import SystemFile
from edgeprov.steps.session import BoardSession
from edgeprov.transport.shell import FOR_APT, NO_EXTRA, ExtraLimits, Reply
from edgeprov.util.errors import EdgeprovError
from edgeprov.util.masking import PrivateArgument
from edgeprov.util.streams import Stream


def run_as_root(
    session: BoardSession,
    script: str,
    *arguments: str,
    named: Mapping[str, str] = {},
    data: bytes | Stream = b"",
    extra: ExtraLimits = NO_EXTRA,
) -> Reply:
    """Run a script with the variables `prefix`, and `owner`, which names the login user."""
    named = {"prefix": session.prefix, "owner": session.state.last_probe.user, **named}
    root = _needs_root(session)
    return session.shell.run(script, *arguments, named=named, root=root, data=data, extra=extra)


def change(session: BoardSession, script: str, *arguments: str, **named: str) -> Reply:
    """Run a script as root, and report the board as changed."""
    reply = run_as_root(session, script, *arguments, named=named)
    session.report.changed = True
    return reply


def set_clocks(
    session: BoardSession, facts: Facts, settings: Iterable[ClockSetting], prefix: str = ""
) -> None:
    arguments = clock_settings.script_arguments(settings, facts)
    # On Android, clocks need root even where the prefix does not.
    root = _needs_root(session) or facts.android_root == "su"
    session.report.changed = True  # The script may fail after it has set some of them.
    session.shell.run("clocks", prefix or session.prefix, *arguments, root=root)


def switch(session: BoardSession, generation_id: str, proofs: Proofs) -> None:
    """Store a generation's proofs, and make it the live one with one rename."""
    content = PrivateArgument(proofs.model_dump_json(indent=2))  # It has the engines' build flags.
    change(session, "switch", generation=generation_id, proofs=content)
    session.report.generation = generation_id


def write_files(session: BoardSession, files: Iterable[SystemFile]) -> None:
    """Write files outside the prefix, and record them so that `remove` can undo that."""
    words = []
    for file in files:
        words += [file.kind, file.path, PrivateArgument(file.content)]
    if words:
        change(session, "write_files", *words)


def install_package(session: BoardSession, *names: str, key: str = "", deb: bytes = b"") -> None:
    """Install packages from the board's own repositories, or else the .deb of that build key."""
    run_as_root(session, "install_package", *names, named={"key": key}, data=deb, extra=FOR_APT)
    session.report.changed = True


def _needs_root(session: BoardSession) -> bool:
    facts = session.state.last_probe
    if facts.android and not (facts.privileged or facts.android_root):
        raise EdgeprovError(
            f"adb's shell cannot write to {session.prefix}. That happens after a run under "
            "`adb root`. Run `adb root` again."
        )
    return not facts.privileged
