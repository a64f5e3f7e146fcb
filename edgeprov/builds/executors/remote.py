"""Building on a builder, or on the board itself.

The work folder is prepared on the controller and sent once. Each command runs detached from the
connection. So a build survives a lost connection, and the next run continues it.
"""

import functools
import logging
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

from edgeprov.builds.command import Command
from edgeprov.builds.executors.base import FIXED_VARIABLES, jobs_for
from edgeprov.builds.toolchain import Machine, Toolchain
from edgeprov.platforms.arch import elf_arch_of_dump, machine_arch
from edgeprov.transport.shell import FOR_APT, NO_EXTRA, ExtraLimits, Reply, Shell
from edgeprov.util import limits, lock_owner
from edgeprov.util.atomic_write import SCRATCH_PREFIX
from edgeprov.util.errors import EdgeprovError, UnreachableError
from edgeprov.util.hashing import fingerprint
from edgeprov.util.streams import Stream

logger = logging.getLogger(__name__)

_FOR_A_RESULT = ExtraLimits(bytes_moved=limits.ARCHIVE_BYTES)
_OUTAGE_SECONDS = 600
_RETRY_SECONDS = 3
_KERNELS = {"linux": ("Linux",), "macos": ("Darwin",), "windows": ("MINGW", "MSYS")}


@dataclass(frozen=True)
class BuilderConnection:
    """The connection to the machine that builds for a board."""

    shell: Shell
    prefix: str
    """Where that machine keeps the record of packages that edgeprov installed."""


@dataclass(frozen=True)
class RemoteExecutor:
    folder: Path
    toolchain: Toolchain
    host: Machine
    connection: BuilderConnection

    def compiler(self) -> str:
        return self._inspected.text("compiler") or "unknown"

    def execute(self, command: Command, log: Path) -> Iterator[int | None]:
        job, received = fingerprint(str(command)), 0
        variables = FIXED_VARIABLES | {"JOBS": str(self._jobs)}
        self._run_with_retries(
            "start", job, str(command), *(f"{k}={v}" for k, v in variables.items())
        )
        while True:
            reply = self._run_with_retries("poll", job, str(received))
            with log.open("ab") as file:
                received += file.write(reply.payload)
            if reply.lines("lost"):
                raise EdgeprovError(
                    f"The build on {self.host.name} was stopped, perhaps by a reboot or a lack of "
                    "memory. Run the command again to resume it."
                )
            yield reply.status
            if reply.status is not None:
                return

    def download(self, patterns: Sequence[str]) -> None:
        archive = self._run_with_retries("download", *patterns).payload
        unpack = ["tar", "--extract", "--gzip", "--no-same-owner", "--directory", str(self.folder)]
        if (done := subprocess.run(unpack, input=archive, capture_output=True)).returncode:
            cause = done.stderr.decode(errors="replace").strip()
            raise EdgeprovError(f"The result from {self.host.name} could not be unpacked: {cause}")

    def clear(self) -> None:
        self._run_with_retries("clear")

    @functools.cached_property
    def _inspected(self) -> Reply:
        """The machine's description. The first use also installs its missing packages."""
        needed = [self.toolchain.cxx, *(item.provides for item in self.toolchain.packages)]
        try:
            found = self._run("inspect", *needed)
        except UnreachableError as error:
            raise EdgeprovError(
                f"The builder {self.host.name} cannot be reached: {error}\n"
                "Switch it on, or set edgeprov_build_on to controller."
            ) from error
        self._check_declaration(found)
        return self._run_with_retries("inspect", *needed) if self._install(found) else found

    @functools.cached_property
    def _jobs(self) -> int:
        """How many compilers to run at once. The first use also sends the work folder."""
        found = self._inspected
        if not found.lines("received"):
            logger.info("sending the source to %s", self.host.name)
            self._send_work_folder()
        cores, free_kib = int(found.text("cores")), found.text("free_kib")
        jobs = self.host.jobs or (jobs_for(cores, int(free_kib) << 10) if free_kib else cores)
        logger.info("building on %s, %d at a time", self.host.name, jobs)
        return jobs

    def _send_work_folder(self) -> None:
        with NamedTemporaryFile(dir=self.folder.parent, prefix=SCRATCH_PREFIX) as archive:
            pack = ["tar", "--create", "--gzip", "--file=-", "--directory", str(self.folder), "."]
            if (done := subprocess.run(pack, stdout=archive, stderr=subprocess.PIPE)).returncode:
                cause = done.stderr.decode(errors="replace").strip()
                raise EdgeprovError(f"The source could not be packed for {self.host.name}: {cause}")
            self._run_with_retries("receive", data=Stream.of_file(Path(archive.name)))

    def _check_declaration(self, found: Reply) -> None:
        """Refuse a machine that differs from the inventory, because the key follows the latter."""
        host, kernel, machine = self.host, found.text("kernel"), found.text("machine")
        arch = elf_arch_of_dump(found.text("elf")) or machine_arch(machine)
        release = found.text("release").strip("\"'")
        for name, declared, actual, fits in (
            ("system", host.system, kernel, kernel.startswith(_KERNELS[host.system])),
            ("arch", host.arch, arch or machine, arch == host.arch),
            ("release", host.release, release or "unknown", host.release in ("", release)),
        ):
            if not fits:
                raise EdgeprovError(
                    f"{host.name} is declared as {declared}, but it is {actual}. "
                    f"Correct its edgeprov_{name}."
                )

    def _install(self, found: Reply) -> bool:
        """Install the missing packages, and return whether there were any."""
        missing = [p for p in self.toolchain.packages if p.provides in found.lines("lacks")]
        if missing and not found.lines("apt"):
            names = ", ".join(item.provides for item in missing)
            raise EdgeprovError(f"{self.host.name} lacks {names}, and has no apt. Install that.")
        if packages := [item.package for item in missing]:
            logger.info("installing on %s: %s", self.host.name, " ".join(packages))
            root = not found.lines("privileged")
            named = {"prefix": self.connection.prefix, "key": ""}
            shell = self.connection.shell
            shell.run("install_package", *packages, named=named, root=root, extra=FOR_APT)
        return bool(missing)

    def _run(self, verb: str, *arguments: str, data: bytes | Stream = b"") -> Reply:
        # A build's lock is in one cache, so each cache needs its own folder on the builder.
        name = f"{self.folder.name}-{fingerprint([lock_owner.machine(), str(self.folder)])[:8]}"
        extra = _FOR_A_RESULT if verb == "download" else NO_EXTRA
        shell = self.connection.shell
        return shell.run("remote_build", verb, name, *arguments, data=data, extra=extra)

    def _run_with_retries(self, verb: str, *arguments: str, data: bytes | Stream = b"") -> Reply:
        """Run one step, and retry while the machine is unreachable. Every step can be repeated."""
        deadline = None
        while True:
            try:
                return self._run(verb, *arguments, data=data)
            except UnreachableError as error:
                if deadline is None:
                    deadline = time.monotonic() + _OUTAGE_SECONDS
                    logger.info("lost the connection to %s; trying again", self.host.name)
                elif time.monotonic() > deadline:
                    raise EdgeprovError(
                        f"{self.host.name} has not answered for {_OUTAGE_SECONDS // 60} minutes "
                        f"({error}). The build continues there. Run the command again to resume."
                    ) from error
                time.sleep(_RETRY_SECONDS)
