"""Making builds. Each key is made once, however many boards or runs ask at a time."""

import contextlib
import functools
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from edgeprov.build.bench import Bench, LocalBench
from edgeprov.build.cache import Cache, locked
from edgeprov.build.recipe import Build
from edgeprov.build.remote import Link, RemoteBench
from edgeprov.build.workshop import Workshop
from edgeprov.errors import EdgeprovError


@dataclass(frozen=True)
class Maker:
    cache: Cache
    say: Callable[[str], None]
    jobs: int | None = None
    link: Link | None = None
    """For builds that do not run on the controller."""

    def gather(self, build: Build) -> None:
        """Get and check a build's sources, unless the build is done."""
        if build.gather and not self.cache.has(build):
            with self._workshop(build) as shop:
                if not self.cache.has(build):
                    build.gather(shop)

    def ensure(self, build: Build) -> bool:
        """Make a build, whose needs must be here, unless a sound copy is. True if it was made."""
        if self.cache.verified(build):
            return False
        with self._workshop(build) as shop:
            if self.cache.verified(build):
                return False
            for prerequisite in build.prerequisites:
                prerequisite.require()
            if build.gather:
                build.gather(shop)
            if shop.out.exists():
                shop.say("resuming an unfinished build")
            shop.say(f"building, with its log in {shop.log}" if build.commands else "preparing")
            self._lay_out(build, shop)
            build.make(shop)
            self.cache.store(build, shop.out)
            shop.bench.clear()
            shutil.rmtree(shop.folder)
            return True

    def _lay_out(self, build: Build, shop: Workshop) -> None:
        for stale in (shop.out, *(shop.folder / need.name for need in build.needs)):
            shutil.rmtree(stale, ignore_errors=True)
            stale.mkdir()
        for need in build.needs:
            archive = self.cache.get(need).archive
            subprocess.run(["tar", "-xf", archive, "-C", shop.folder / need.name], check=True)
        for name, text in build.files.items():
            (shop.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (shop.folder / name).write_text(text)
            (shop.folder / name).chmod(0o755 if text.startswith("#!") else 0o644)

    @contextlib.contextmanager
    def _workshop(self, build: Build) -> Iterator[Workshop]:
        """Whoever has waited for another's attempt shares its failure, and does not repeat it."""

        def say(message: str) -> None:
            self.say(f"{build.title}: {message}")

        root = self.cache.root
        folder, log = root / "work" / build.key, root / "logs" / f"{build.key}.log"
        failure = log.with_suffix(".error")
        with locked(root / "locks" / build.key, lambda: say("waiting for its build")) as lock:
            if lock.waited and failure.exists():
                raise EdgeprovError(failure.read_text())
            for needed in (folder, log.parent):
                needed.mkdir(parents=True, exist_ok=True)
            failure.unlink(missing_ok=True)
            try:
                bench = functools.partial(self._bench, build, lock.descriptor, say)
                yield Workshop(folder, log, self.cache.downloads, say, bench)
            except EdgeprovError as error:
                failure.write_text(str(error))
                raise
            finally:
                with contextlib.suppress(OSError):
                    folder.rmdir()  # If nothing came of it.

    def _bench(self, build: Build, lock: int, say: Callable[[str], None]) -> Bench:
        folder, toolchain = self.cache.root / "work" / build.key, build.toolchain
        if toolchain and toolchain.host:
            assert self.link
            return RemoteBench(folder, toolchain, toolchain.host, self.link, say)
        root = self.cache.unpacked(toolchain.root, say) if toolchain and toolchain.root else None
        python = self.cache.unpacked(build.python, say) if build.python else None
        return LocalBench(folder, toolchain, root, python, self.jobs, lock)
