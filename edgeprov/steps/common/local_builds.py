"""Making builds on the controller, for steps that have no connection to a builder."""

from collections.abc import Iterable

from edgeprov.builds.recipe import Build
from edgeprov.builds.resolver import ArtifactResolver
from edgeprov.builds.runner import BuildRunner
from edgeprov.steps.common.checks import PROVISION_FIRST
from edgeprov.steps.common.session import BoardSession
from edgeprov.util.errors import EdgeprovError


def build_on_controller(session: BoardSession, wanted: Iterable[Build]) -> None:
    build_with(session.resolver(), wanted, session.board.settings.build_jobs)


def build_with(resolver: ArtifactResolver, wanted: Iterable[Build], jobs: int | None) -> None:
    for build in resolver.resolve(wanted):
        if build.host:
            raise EdgeprovError(f"{build.title} is not built yet. {PROVISION_FIRST}")
        try:
            BuildRunner(resolver, jobs).ensure(build)
        except (EdgeprovError, OSError) as error:
            raise EdgeprovError(f"{build.title}: {error}") from error
