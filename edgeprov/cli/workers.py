"""Running a job on a remote worker: ansible-runner's transmit, worker and process, over a pipe."""

import contextlib
import io
import shlex
import subprocess
import threading
import time
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any
from zipfile import BadZipFile

import ansible_runner
import psutil

from edgeprov import limits
from edgeprov.action import CONTROLLERS_RELEASE
from edgeprov.board.shell import printable
from edgeprov.cli.job import Job
from edgeprov.config import portable
from edgeprov.errors import UnreachableError
from edgeprov.virtual.board import LAB_ELSEWHERE
from edgeprov.watchdog import alongside

_KEEPALIVE_SECONDS = 2
_WORKER = ["ansible-runner", "worker", "--keepalive-seconds", str(_KEEPALIVE_SECONDS)]
_TIDYING_SECONDS = 10


class _Listener(io.RawIOBase):
    """The worker's output. Past the deadline, the worker counts as hung."""

    def __init__(self, stream: IO[bytes], patience: int, sent_bytes: int) -> None:
        self._stream, self.patience = stream, patience + _KEEPALIVE_SECONDS
        sending = sent_bytes / limits.SLOWEST_BYTES_PER_SECOND
        self.deadline = time.monotonic() + self.patience + sending

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._stream.read(len(buffer))
        buffer[: len(chunk)], self.deadline = chunk, time.monotonic() + self.patience
        if not chunk:
            raise EOFError  # Within an archive, ansible-runner would go on reading for ever.
        return len(chunk)


def run_on(worker: str, job: Job) -> str:
    """Returns how it ended. A worker that does not see the job through is unreachable."""
    inventory = portable.copy(job.lab, job.private / "project")
    home = job.lab.boards[0].inventory_dir.resolve()
    told = {CONTROLLERS_RELEASE: version("edgeprov"), LAB_ELSEWHERE: str(home)}
    arguments = job.prepare(Path(".."), inventory, **told)
    reply = {name: arguments[name] for name in ("private_data_dir", "ident", "cancel_callback")}
    sent = sum(path.lstat().st_size for path in job.private.rglob("*"))
    patience = max(board.settings.timeout for board in job.lab.boards)
    with TemporaryFile() as complaints:
        try:
            with _started([*shlex.split(worker), *_WORKER], complaints) as process:
                assert process.stdin
                assert process.stdout
                listener = _Listener(process.stdout, patience, sent)
                with _watched(process, listener, job.stop):
                    with io.BufferedWriter(process.stdin) as request:
                        ansible_runner.run(streamer="transmit", _output=request, **arguments)
                    stream, handle = io.BufferedReader(listener), job.events.handle
                    done = ansible_runner.run(
                        streamer="process", _input=stream, event_handler=handle, quiet=True, **reply
                    )
        except (OSError, EOFError, BadZipFile) as error:
            complaints.seek(0)
            said = printable(complaints.read().decode(errors="replace")).strip().split("\n")[-3:]
            cause = str(error) if isinstance(error, TimeoutError) else "\n".join(said) or str(error)
            raise UnreachableError(
                f"its worker ({worker}) failed: {cause or 'it hung up'}"
            ) from error
    if done.status == "error":
        raise UnreachableError(
            f"its worker ({worker}) did not answer as ansible-runner does. Its login must print "
            "nothing, and must have edgeprov's ansible-runner and ansible-playbook on the PATH"
        )
    return f"status '{done.status}' on its worker"


def _started(command: list[str], complaints: IO[bytes]) -> subprocess.Popen[bytes]:
    pipe = subprocess.PIPE
    return subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe, stderr=complaints)


@contextlib.contextmanager
def _watched(
    process: subprocess.Popen[bytes], listener: _Listener, stop: threading.Event
) -> Iterator[None]:
    """ansible-runner's end of the stream can be neither cancelled nor timed out."""
    hung = threading.Event()

    def watch(finished: threading.Event) -> None:
        while not (finished.wait(0.2) or stop.is_set() or hung.is_set()):
            if time.monotonic() > listener.deadline:
                hung.set()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_TIDYING_SECONDS if finished.is_set() else 0)
            return
        with contextlib.suppress(psutil.NoSuchProcess):
            command = psutil.Process(process.pid)
            for each in (command, *command.children(recursive=True)):
                each.terminate()

    try:
        with alongside(watch):
            yield
    finally:
        if hung.is_set():
            raise TimeoutError(f"it said nothing for {listener.patience} seconds")
