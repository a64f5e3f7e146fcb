"""Restarting the apps' services, and seeing that they stay up."""

import logging

from edgeprov.board import layout, services
from edgeprov.board.records import Manifest
from edgeprov.steps.common import commands
from edgeprov.steps.common.session import BoardSession
from edgeprov.transport.shell import ExtraLimits
from edgeprov.util import private_text
from edgeprov.util.errors import EdgeprovError

logger = logging.getLogger(__name__)


class ServiceError(EdgeprovError):
    """A service has not stayed up."""


def restart(session: BoardSession, manifest: Manifest) -> None:
    """Stop all services, and start those of the live generation, which has this manifest."""
    if manifest.services or session.facts.services or session.facts.manifest.services:
        root = layout.current(session.prefix)
        commands.change(
            session, "restart_services", root, manifest.service_user, *manifest.services
        )
        require_up(session, manifest)


def require_up(session: BoardSession, manifest: Manifest) -> None:
    """Watch the services, and raise a ServiceError if one exits. The facts get their state."""
    session.facts.services = {}
    if not (wanted := manifest.services):
        return
    seconds = max(app.stay_up for app in wanted.values())
    logger.info("waiting %d seconds to see that %s stays up", seconds, " and ".join(wanted))
    arguments, extra = [str(seconds), *wanted], ExtraLimits(seconds)
    reply = commands.run_as_root(session, "watch_services", *arguments, extra=extra)
    session.facts.services, output = services.parse(reply), reply.grouped("output")
    failures = [
        private_text.quote(heading, output.get(name, []))
        for name, app in wanted.items()
        if (heading := _failure(name, session.facts.services.get(name), app.stay_up))
    ]
    if failures:
        raise ServiceError("\n".join(failures))


def _failure(name: str, found: services.Service | None, stay_up: int) -> str | None:
    if not found:
        return f"The service {name} did not start."
    if found.exits:
        exited = f"The service {name} did not stay up: it exited with {found.last_exit}."
        if found.last_status:
            return exited
        return f"{exited} A service must keep running, and must not put itself in the background."
    if found.seconds < stay_up:
        return f"The service {name} did not stay up: something restarted it."
    return services.problem(name, found, live=found.generation)
