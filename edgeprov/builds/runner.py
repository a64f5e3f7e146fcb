"""Running builds. Each key is built once, however many boards or runs ask for it at a time."""

import contextlib
import functools
import logging
import re
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from edgeprov.builds import bubblewrap, sbom
from edgeprov.builds.cache import Cache
from edgeprov.builds.context import BuildContext, CommandError
from edgeprov.builds.executors.base import Executor
from edgeprov.builds.executors.local import LocalExecutor, local_compiler
from edgeprov.builds.executors.remote import BuilderConnection, RemoteExecutor
from edgeprov.builds.patches import PatchError
from edgeprov.builds.recipe import Build
from edgeprov.builds.resolver import ArtifactResolver
from edgeprov.builds.toolchain import Toolchain
from edgeprov.util import dates, log, masking
from edgeprov.util.atomic_write import atomic_write
from edgeprov.util.errors import EdgeprovError, OrphanedError

logger = logging.getLogger(__name__)
_DIAGNOSTIC = re.compile(
    r":\d+: (fatal )?[eE]rror: "  # GCC, Clang and the assembler
    r"|undefined reference to "
    r"|\(\d+(,\d+)?\): (fatal )?error C\d+"  # Microsoft's compiler
)
_OF_THE_MACHINE = re.compile(
    r"No space left on device|Disk quota exceeded|Read-only file system|Input/output error"
    r"|\b(Killed|Terminated|Interrupt|Hangup)\b|internal compiler error|terminated with signal"
    r"|out of memory|Cannot allocate memory|memory exhausted|out of heap space"
    r"|Too many open files|Resource temporarily unavailable"
)
"""Signs that the machine was the cause. A compiler reports some of them as errors in a file."""


@dataclass(frozen=True)
class BuildRunner:
    resolver: ArtifactResolver
    jobs: int | None = None
    connection: BuilderConnection | None = None
    """Needed for builds that do not run on the controller."""

    def fetch_sources(self, build: Build) -> None:
        """Download and check a build's sources, unless the build is cached."""
        if build.fetch_sources:
            with self._context(build) as ctx:
                if not self.resolver.is_cached(build):
                    build.fetch_sources(ctx)

    def ensure(self, build: Build) -> bool:
        """Make a build unless it is cached, and return whether it was made.

        Its dependencies must be in the cache.
        """
        if earlier := self.resolver.failed.get(build.key):
            raise earlier
        try:
            return self._ensure(build)
        except EdgeprovError as error:
            self.resolver.failed[build.key] = error
            raise

    def _ensure(self, build: Build) -> bool:
        cache = self.resolver.cache
        with self._context(build) as ctx:
            if self.resolver.is_cached(build):
                return False
            for prerequisite in build.prerequisites:
                prerequisite.require()
            _require_sandbox(build.toolchain)
            if build.fetch_sources:
                build.fetch_sources(ctx)
            if ctx.out.exists():
                logger.info("resuming an unfinished build")
            logger.info(f"building, with its log in {ctx.log}" if build.commands else "preparing")
            provenance = self._provenance(build, ctx)
            self._fill_work_folder(build, ctx)
            build.make(ctx)
            materials = [each for step in build.with_dependencies() for each in step.materials]
            document = sbom.document(build.name, build.key, materials, provenance)
            (ctx.out / sbom.FILE).write_text(document)
            signers = {signer for need in build.needs for signer in cache.metadata(need).signers}
            cache.store(build, ctx.out, provenance, signers)
            ctx.executor.clear()
            shutil.rmtree(ctx.folder)
        self.resolver.share(build, replace=True)
        return True

    def compiler(self, toolchain: Toolchain) -> str:
        """Return today's version line of a compiler on the controller."""
        _require_sandbox(toolchain)
        with TemporaryDirectory() as scratch:
            return local_compiler(toolchain, self._chroot(toolchain), Path(scratch))

    def _provenance(self, build: Build, ctx: BuildContext) -> sbom.Provenance:
        """Find the build's provenance, and check it against the lock before compiling."""
        found = sbom.Provenance(sources=ctx.sources_used)
        if build.toolchain:
            found.compilers[build.toolchain.name_in_lock] = ctx.executor.compiler()
        for need in build.needs:
            inherited = self.resolver.cache.metadata(need).provenance
            found.sources = inherited.sources | found.sources
            found.compilers = inherited.compilers | found.compilers
        if violation := self.resolver.lock_violation(found):
            shutil.rmtree(ctx.folder)  # The next attempt must not reuse this source.
            raise EdgeprovError(violation)
        return found

    def _fill_work_folder(self, build: Build, ctx: BuildContext) -> None:
        for stale in [ctx.out, *(ctx.folder / need.name for need in build.needs)]:
            shutil.rmtree(stale, ignore_errors=True)
        ctx.out.mkdir()
        for need in build.needs:
            self.resolver.cache.extract(need, ctx.folder / need.name)
        for script in build.scripts:
            shutil.copyfile(script, ctx.folder / script.name)
        for name, text in build.files.items():
            (ctx.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (ctx.folder / name).write_text(text)
            (ctx.folder / name).chmod(0o755 if text.startswith("#!") else 0o644)

    @contextlib.contextmanager
    def _context(self, build: Build) -> Iterator[BuildContext]:
        """Lock a build, and open its work folder.

        A process that had to wait for a failed attempt gets the same error, and does not retry.
        """
        cache = self.resolver.cache
        folder = cache.root / "work" / build.key
        log_file = cache.root / "logs" / f"{build.key}.log"
        error_file = log_file.with_suffix(".error")
        with log.prefixed(build.title), self.resolver.lock(build, "building") as lock:
            if lock.waited and error_file.exists():
                raise EdgeprovError(error_file.read_text())
            folder.mkdir(parents=True, exist_ok=True)
            log_file.parent.mkdir(parents=True, exist_ok=True)
            log_file.touch(mode=0o600)  # It has the user's build flags.
            error_file.unlink(missing_ok=True)
            try:
                yield BuildContext(
                    folder=folder,
                    log=log_file,
                    downloads=cache.downloads,
                    apt_mirror=self.resolver.apt_mirror,
                    objects=cache.root / "objects",
                    open_executor=functools.partial(self._executor, build, folder, lock.descriptor),
                )
            except OrphanedError:
                raise  # The run was interrupted, so a process that waits resumes the build.
            except PatchError:
                raise  # A process that waits must get an error of this kind too.
            except EdgeprovError as error:
                error_file.write_text(masking.mask(str(error)))
                raise
            finally:
                with contextlib.suppress(OSError):
                    folder.rmdir()  # This succeeds only if the folder is empty.

    def _chroot(self, toolchain: Toolchain | None) -> Path | None:
        root = toolchain.root if toolchain else None
        return self.resolver.cache.unpacked(root) if root else None

    def _executor(self, build: Build, folder: Path, lock: int) -> Executor:
        toolchain = build.toolchain
        if toolchain and toolchain.host:
            assert self.connection
            return RemoteExecutor(folder, toolchain, toolchain.host, self.connection)
        python = self.resolver.cache.unpacked(build.python) if build.python else None
        return LocalExecutor(
            folder=folder,
            toolchain=toolchain,
            root=self._chroot(toolchain),
            python=python,
            jobs=self.jobs,
            lock=lock,
        )


def _require_sandbox(toolchain: Toolchain | None) -> None:
    if toolchain and toolchain.root:
        bubblewrap.require(str(toolchain))


def is_in_the_source(error: CommandError) -> bool:
    """Whether a compiler refused the source, on a machine that did not fail in any other way."""
    was_killed = not 0 <= error.status < 128
    if was_killed or _OF_THE_MACHINE.search(error.output):
        return False
    return bool(_DIAGNOSTIC.search(error.output))


def remember_failure(cache: Cache, build: Build, error: CommandError) -> None:
    """Keep a build's error, if trying again would not help."""
    if build.toolchain and is_in_the_source(error):
        with atomic_write(_failure_file(cache, build)) as draft:
            draft.write_text(
                f"{error}\nThat build failed on {dates.now()}, and was not started again. "
                "To build it again, run `edgeprov provision --retry` or `edgeprov build --retry`."
            )


def recall_failure(cache: Cache, build: Build) -> str | None:
    """Return the remembered error of a build, if it has one."""
    file = _failure_file(cache, build)
    return file.read_text() if file.exists() else None


def forget_failures(cache: Cache, builds: Iterable[Build]) -> None:
    for build in builds:
        _failure_file(cache, build).unlink(missing_ok=True)


def _failure_file(cache: Cache, build: Build) -> Path:
    return cache.root / "logs" / f"{build.key}.failed"
