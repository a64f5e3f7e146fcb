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
    session.facts.services, failures = services.parse(reply), []
    for name in wanted:
        if not (found := session.facts.services.get(name)):
            heading = f"The service {name} did not start."
        elif found.exits:
            heading = (
                f"The service {name} did not stay up: it exited with status {found.last_status}."
            )
            if not found.last_status:
                heading += (
                    " A service must keep running, and must not put itself in the background."
                )
        else:
            continue
        failures.append(private_text.quote(heading, reply.grouped("output").get(name, [])))
    if failures:
        raise ServiceError("\n".join(failures))
