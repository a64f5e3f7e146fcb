"""Staging: putting builds and a generation on a board, beside the live ones.

Each function that sends something returns the facts that the board has after that.
"""

import logging
import time
from collections.abc import Iterator, Sequence

from edgeprov.board import layout, opencl_files
from edgeprov.board.facts import Facts
from edgeprov.board.generation import Generation
from edgeprov.board_tools.opencl_query import OpenClDevice, OpenClQuery, run_queries
from edgeprov.builds.recipe import Build
from edgeprov.plan.plan import Plan
from edgeprov.steps.access import commands, recovery
from edgeprov.steps.deploying import app_files
from edgeprov.steps.session import BoardSession
from edgeprov.util.errors import EdgeprovError
from edgeprov.util.streams import Stream

logger = logging.getLogger(__name__)

_PROGRESS_SECONDS = 10
_SPARE_BYTES = 16 << 20
"""Space for the generation itself, and for the driver's cache of compiled kernels."""


def require_space(session: BoardSession, facts: Facts, parts: Sequence[Build]) -> None:
    needed = sum(session.cache.metadata(part).unpacked_bytes for part in parts) + _SPARE_BYTES
    free = facts.free_bytes
    if parts and free is not None and free < needed:
        raise EdgeprovError(
            f"{session.prefix} needs {needed >> 20} MiB and has {free >> 20} MiB free. "
            "Free some space, or set edgeprov_prefix to a folder on a larger file system."
        )


def send_build(session: BoardSession, facts: Facts, build: Build) -> Facts:
    logger.info("sending %s", build.title)
    archive = _with_progress(session.resolver().content(build), build.title)
    return _unpack(session, facts, layout.store_folder(build.key), archive)


def send_generation(session: BoardSession, facts: Facts, generation: Generation) -> Facts:
    """Send a generation unless the board has it intact. The facts must have it as hashed."""
    if generation.folder in facts.intact:
        return facts
    return _unpack(session, facts, generation.folder, generation.archive())


def _unpack(session: BoardSession, facts: Facts, folder: str, archive: bytes | Stream) -> Facts:
    reply = commands.run_as_root(session, "unpack", folder, data=archive)
    app_files.note_moved(session, reply)
    return facts.with_intact(folder)


def _with_progress(archive: Stream, title: str) -> Stream:
    def chunks() -> Iterator[bytes]:
        sent = 0
        last_shown = time.monotonic()
        for chunk in archive.chunks():
            yield chunk
            sent += len(chunk)
            if time.monotonic() - last_shown > _PROGRESS_SECONDS:
                last_shown = time.monotonic()
                logger.info("sending %s: %d of %d MiB", title, sent >> 20, archive.size >> 20)

    return Stream(archive.size, chunks)


def opencl_device(session: BoardSession, plan: Plan) -> OpenClDevice | None:
    """Ask the plan's driver for its device. The board must have the plan's utilities."""

    def path_of(build: Build) -> str:
        return f"{session.prefix}/{layout.store_folder(build.key)}"

    library = plan.driver.library
    if plan.driver.part:
        library = f"{path_of(plan.driver.part)}/{opencl_files.LIBRARY}"
    variables = {**plan.driver.variables, **plan.board.settings.env}
    query = OpenClQuery.with_variables(variables, "queue", (library,))
    with recovery.after_hang_in(session, "a query of the OpenCL driver"):
        return run_queries(session.shell, path_of(plan.utilities), [query])[query].device
