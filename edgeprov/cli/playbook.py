"""Running a playbook: one job here, and one for each worker that the boards name."""

import contextlib
import getpass
import shutil
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel

from edgeprov.action import RESULTS
from edgeprov.build import locks
from edgeprov.build.cache import Cache
from edgeprov.cli import workers
from edgeprov.cli.display import Progress
from edgeprov.cli.events import Events
from edgeprov.cli.job import Job
from edgeprov.config.fields import unknown
from edgeprov.config.inventory import Lab
from edgeprov.errors import InputError, UnreachableError
from edgeprov.report import Outcome, Report

_TAGS = ("build", "deploy", "all")


@dataclass(frozen=True)
class Options:
    check: bool = False
    diff: bool = False
    tags: str = ""
    ask_become_pass: bool = False
    order: BaseModel | None = None
    attachments: Path | None = None
    results: Path | None = None
    """Where the files go that the playbook brings back."""

    @property
    def deploys(self) -> bool:
        return {tag.strip() for tag in self.tags.split(",")} != {"build"}

    def ordering(self, order: BaseModel) -> "Options":
        return replace(self, order=order)

    def __post_init__(self) -> None:
        for tag in filter(None, self.tags.split(",")):
            if tag.strip() not in _TAGS:
                raise InputError(f"--tags: {unknown('tag', tag, _TAGS)}")


def report(lab: Lab, options: Options, name: str = "provision") -> Report:
    return Report.merged(list(run(lab, options, name).values()), options.check)


def run(lab: Lab, options: Options, name: str = "provision") -> dict[str, Outcome]:
    """An outcome for each of the lab's boards, in their order."""
    if not lab.boards:
        return {}
    flags = ["--check"] * options.check + ["--diff"] * options.diff
    flags += ["--tags", options.tags] if options.tags else []
    answers = {}
    if options.ask_become_pass:
        flags.append("--ask-become-pass")
        answers[r"BECOME password.*:\s*$"] = _sudo_password()
    if lab.vault_password:
        flags.append("--ask-vault-pass")
        answers[r"Vault password.*:\s*$"] = lab.vault_password

    def work(worker: str | None) -> dict[str, Outcome]:
        part = lab.having(lambda board: board.settings.worker == worker)
        events = Events(part.boards, progress)
        with TemporaryDirectory(prefix="edgeprov-") as private:
            given = (options.order, options.attachments)
            job = Job(name, part, flags, answers, *given, Path(private), events, stop)
            try:
                events.close(workers.run_on(worker, job) if worker else job.run_here())
            except UnreachableError as error:
                events.fail_the_rest("unreachable", str(error))
            if options.results and (job.artifacts / RESULTS).is_dir():
                shutil.copytree(job.artifacts / RESULTS, options.results, dirs_exist_ok=True)
        return events.outcomes

    sites = list(dict.fromkeys(board.settings.worker for board in lab.boards))
    with (
        Progress() as progress,
        locks.using(Cache.default().root, name, progress.say),
        _interruptible() as stop,
        ThreadPoolExecutor(len(sites)) as pool,
    ):
        found = {board: each for part in pool.map(work, sites) for board, each in part.items()}
    return {board.name: found[board.name] for board in lab.boards}


def _sudo_password() -> str:
    try:
        return getpass.getpass("sudo password of the boards: ")
    except EOFError as error:
        raise InputError("--ask-become-pass: no password came; type one, or pipe it in") from error


@contextlib.contextmanager
def _interruptible() -> Iterator[threading.Event]:
    """Ctrl-C takes effect once the jobs have been stopped."""
    stop = threading.Event()
    handlers = {s: signal.signal(s, lambda *_: stop.set()) for s in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if stop.is_set():
        raise KeyboardInterrupt
