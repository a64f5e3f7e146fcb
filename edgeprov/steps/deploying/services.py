"""Restarting the apps' services, and seeing that they stay up."""

import logging

from edgeprov.board import layout, services
from edgeprov.board.facts import Facts
from edgeprov.board.records import Manifest
from edgeprov.steps.access import commands
from edgeprov.steps.session import BoardSession
from edgeprov.transport.shell import ExtraLimits
from edgeprov.util import masking
from edgeprov.util.errors import EdgeprovError

logger = logging.getLogger(__name__)


class ServiceError(EdgeprovError):
    """A service has not stayed up."""


def restart(session: BoardSession, facts: Facts, manifest: Manifest) -> Facts:
    """Stop all services, and start those of the live generation, which has this manifest."""
    if manifest.services or facts.services or facts.manifest.services:
        root = layout.current(session.prefix)
        commands.change(
            session, "restart_services", root, manifest.service_user, *manifest.services
        )
    return facts.but(manifest=manifest, services=require_up(session, manifest))


def require_up(session: BoardSession, manifest: Manifest) -> dict[str, services.Service]:
    """Watch the services, and return their state. Raises a ServiceError if one exits."""
    wanted = manifest.services
    if not wanted:
        return {}
    seconds = max(app.stay_up for app in wanted.values())
    logger.info("waiting %d seconds to see that %s stays up", seconds, " and ".join(wanted))
    extra = ExtraLimits(seconds)
    reply = commands.run_as_root(session, "watch_services", str(seconds), *wanted, extra=extra)
    found = services.parse(reply)
    failures = []
    for name, app in wanted.items():
        if heading := _failure(name, found.get(name), app.stay_up):
            failures.append(masking.quote(heading, reply.grouped("output").get(name, [])))
    if failures:
        raise ServiceError("\n".join(failures))
    return found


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
