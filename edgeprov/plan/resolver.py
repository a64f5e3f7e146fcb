"""Where a board's builds come from, according to its settings."""

from edgeprov.builds.cache import Cache
from edgeprov.builds.remote_cache import open_shared_cache
from edgeprov.builds.resolver import ArtifactResolver
from edgeprov.config.board import Board
from edgeprov.util.errors import EdgeprovError


def resolver_for(
    board: Board, cache: Cache, failed: dict[str, EdgeprovError] | None = None
) -> ArtifactResolver:
    """Return a board's resolver. Resolvers that share `failed` do not repeat a failed build."""
    settings = board.settings
    resolver = ArtifactResolver(
        cache=cache,
        remote=board.bundle,
        trusted_keys=settings.trusted_keys,
        signing_key=settings.signing_key,
        apt_mirror=settings.apt_mirror,
        failed={} if failed is None else failed,
    )
    if settings.shared_cache and not board.bundle:
        resolver.remote = open_shared_cache(settings.shared_cache)
        resolver.sharing = settings.share_builds
    if settings.locked and board.lock:
        resolver.lock_violation = board.lock.violation
    return resolver
