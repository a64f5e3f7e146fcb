"""Telling the user of the files that an app has written into its own folder."""

import posixpath
from collections.abc import Sequence

from edgeprov.board import layout
from edgeprov.board.facts import Facts
from edgeprov.board.records import Manifest
from edgeprov.steps.access import commands
from edgeprov.steps.session import BoardSession
from edgeprov.transport.shell import Reply, printable

ADVICE = "An app keeps its files in $EDGEPROV_DATA."
_MOST_NAMES = 10


def note_moved(session: BoardSession, reply: Reply) -> None:
    """Name the files that a script has moved aside."""
    for folder, names in reply.grouped("aside").items():
        session.report.note(
            f"These files were changed or added in an app's folder, and were moved to "
            f"{posixpath.join(session.prefix, folder)}: {_some_of(names)}. {ADVICE}"
        )


def note_left_behind(session: BoardSession, before: Facts, after: Manifest) -> None:
    """Name the files that stay in the folder of an app's earlier version, for a rollback."""
    for name, app in before.manifest.apps.items():
        folder = layout.store_folder(app.key)
        is_replaced = name not in after.apps or after.apps[name].key != app.key
        if not (is_replaced and folder in before.folders):
            continue
        reply = commands.run_as_root(session, "app_files", folder)
        listing, _, walk = printable(reply.payload.decode(errors="replace")).partition("\n\n")
        found = {path.removeprefix("./") for path in walk.splitlines()}
        listed = {path.removeprefix("./") for path in listing.splitlines()}
        unchanged = {*listed, ".sha256", ".links"} - set(before.damaged.get(folder, []))
        if written := sorted(found - unchanged):
            session.report.note(
                f"These files were changed or added in the folder of the earlier {name}, and stay "
                f"in {session.prefix}/{folder}: {_some_of(written)}. {ADVICE}"
            )


def _some_of(paths: Sequence[str]) -> str:
    names = ", ".join(path.removeprefix("./") for path in paths[:_MOST_NAMES])
    return f"{names} and {len(paths) - _MOST_NAMES} more" if len(paths) > _MOST_NAMES else names
