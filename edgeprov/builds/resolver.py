"""Finding finished builds: in the controller's cache, in a shared cache or in a bundle."""

import contextlib
import functools
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from edgeprov.builds.bundle import Bundle
from edgeprov.builds.cache import ArtifactMetadata, Cache
from edgeprov.builds.recipe import Build
from edgeprov.builds.remote_cache import RemoteCache
from edgeprov.builds.sbom import Provenance
from edgeprov.util import log
from edgeprov.util.errors import EdgeprovError
from edgeprov.util.file_locks import FileLock, locked
from edgeprov.util.streams import Stream

logger = logging.getLogger(__name__)


@dataclass
class ArtifactResolver:
    cache: Cache
    remote: RemoteCache | None = None
    """A shared cache or a bundle. With a bundle, a missing build is an error."""
    sharing: bool = False
    """Upload the builds that the remote cache lacks."""
    lock_violation: Callable[[Provenance], str | None] = lambda provenance: None
    """Says why the lock file does not allow a build with that provenance."""
    trusted_keys: Sequence[str] = ()
    """If there are any, one of them must have signed each build that comes from elsewhere."""
    signing_key: str | None = None
    apt_mirror: str | None = None
    """The first place where a build looks for Debian's files."""
    failed: dict[str, EdgeprovError] = field(default_factory=dict)
    """The builds that have failed in this step, by their keys. They are not made again."""

    def is_cached(self, build: Build, verify: bool = True) -> bool:
        """Whether the controller's cache has a copy that may be used. `verify` hashes it too."""
        metadata = self.cache.find_metadata(build)
        if not metadata or self._why_unusable(metadata):
            return False
        return not verify or self.cache.verified(build) is not None

    def to_make(
        self, wanted: Iterable[Build], is_available: Callable[[Build], bool] | None = None
    ) -> list[Build]:
        """List the builds that must be made, each after its dependencies.

        By default only a cached build is available, and nothing is asked of another machine.
        """
        is_available = is_available or self.is_cached
        found: dict[str, Build] = {}
        for build in wanted:
            if not is_available(build):
                steps = [*self.to_make(build.needs, is_available), build]
                found |= {step.key: step for step in steps}
        return list(found.values())

    def resolve(self, wanted: Iterable[Build]) -> list[Build]:
        """Fetch what can be fetched, and list the builds that must be made."""
        return self.to_make(wanted, self._obtain)

    def is_obtainable(self, build: Build) -> bool:
        """Whether `resolve` would find a build in the cache, or fetch it."""
        if self.is_cached(build):
            return True
        if build.is_local or not self.remote:
            return False
        metadata = _on_offer(self.remote, build.key, tuple(self.trusted_keys))
        return metadata is not None and not self.lock_violation(metadata.provenance)

    def _obtain(self, build: Build) -> bool:
        is_there = self.is_cached(build) or self._fetch(build)
        if is_there:
            self.cache.note_use(build)
        return is_there

    def content(self, build: Build) -> Stream:
        """Stream a cached build's archive, if it may be used."""
        if cause := self._why_unusable(self.cache.metadata(build)):
            raise EdgeprovError(f"{build.title}: {cause}")
        return self.cache.content(build)

    def _why_unusable(self, metadata: ArtifactMetadata) -> str | None:
        if self.trusted_keys and not self._is_trusted(metadata):
            return "The cached build came from elsewhere, with no signature by a trusted key."
        return self.lock_violation(metadata.provenance)

    def _is_trusted(self, metadata: ArtifactMetadata) -> bool:
        return set(metadata.signers) <= set(self.trusted_keys)

    def add_to(self, remote: RemoteCache, build: Build) -> None:
        """Upload a cached build. Only a build whose origin is known is signed."""
        artifact = self.cache.get(build)
        if self.signing_key and not self._is_trusted(artifact.metadata):
            raise EdgeprovError(
                f"{build.title} came from elsewhere with no trusted signature, so it cannot be "
                "signed. Set edgeprov_trusted_keys, and edgeprov will build it here."
            )
        remote.add(artifact, self.signing_key)

    def lock(self, build: Build, purpose: str) -> contextlib.AbstractContextManager[FileLock]:
        """Lock one key, so that only one process makes or fetches it."""
        path = self.cache.root / "locks" / build.key
        return locked(path, purpose, lambda owner: logger.info("waiting for %s", owner))

    def share(self, build: Build, replace: bool = False) -> None:
        """Upload a build to the shared cache. A failure is only logged."""
        if build.is_local or not (self.remote and self.sharing):
            return
        try:
            if replace or not self.remote.has(build.key, signed=bool(self.signing_key)):
                self.add_to(self.remote, build)
                logger.info("%s: shared in %s", build.title, self.remote)
        except (EdgeprovError, OSError) as error:
            logger.info("%s: not shared in %s: %s", build.title, self.remote, error)
            self.sharing = False

    def _fetch(self, build: Build) -> bool:
        remote = self.remote
        if build.is_local or not remote:
            return False
        try:
            with log.prefixed(build.title):
                found = self._download(build, remote)
        except (EdgeprovError, OSError) as error:
            if isinstance(remote, Bundle):
                raise EdgeprovError(f"{build.title} in {remote}: {error}") from error
            logger.info("%s: skipping %s: %s", build.title, remote, error)
            if isinstance(error, OSError):
                self.remote = None
            return False
        if not found and isinstance(remote, Bundle):
            raise EdgeprovError(
                f"The bundle {remote}, from edgeprov {remote.manifest.edgeprov}, lacks "
                f"{build.title}. Run `edgeprov lock` while the boards are on. Then make the bundle "
                "again, with this release and this inventory."
            )
        return found

    def _download(self, build: Build, remote: RemoteCache) -> bool:
        # This is outside the lock. Otherwise each board would wait in turn for a dead server.
        if not (metadata := remote.metadata(build.key, self.trusted_keys)):
            return False
        if metadata.key != build.key:
            raise EdgeprovError("The metadata belongs to another build.")
        if violation := self.lock_violation(metadata.provenance):
            raise EdgeprovError(violation)
        with self.lock(build, "fetching"):
            if not self.is_cached(build):
                logger.info("getting it from %s", remote)
                remote.fetch(metadata, self.cache)
        return True


@functools.cache
def _on_offer(remote: RemoteCache, key: str, signers: tuple[str, ...]) -> ArtifactMetadata | None:
    try:
        return remote.metadata(key, signers)
    except (EdgeprovError, OSError):
        return None
