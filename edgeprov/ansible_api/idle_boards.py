"""Finding the boards that need nothing, without starting ansible-playbook.

This runs the playbook's own first step, over the ssh command that Ansible would use. It only saves
time: a board with a change, or with any error, is left to the playbook.
"""

import contextlib
import logging
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryFile

from ansible import constants

from edgeprov.ansible_api import login
from edgeprov.ansible_api.inventory import Lab
from edgeprov.builds.cache import Cache
from edgeprov.config.board import Board
from edgeprov.results.report import Outcome
from edgeprov.steps.access import probing
from edgeprov.steps.plan import find_changes
from edgeprov.steps.session import BoardSession
from edgeprov.steps.state import State
from edgeprov.transport.shell import ExtraLimits, Shell
from edgeprov.util import limits, log, masking
from edgeprov.util.errors import EdgeprovError
from edgeprov.util.streams import Stream
from edgeprov.util.watchdog import background_thread

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.25
_MOST_SECONDS = 30
"""A board that takes longer is left to the playbook, which waits for edgeprov_timeout."""


def find(lab: Lab) -> dict[str, Outcome]:
    """Return the outcome of each board on which provisioning would change nothing."""
    cache, stop, checks = Cache.default(), threading.Event(), {}
    pool = ThreadPoolExecutor(constants.config.get_config_value("DEFAULT_FORKS"))
    try:
        for board in (board for board in lab.boards if _may_be_idle(board, cache)):
            with contextlib.suppress(EdgeprovError, OSError):
                if ssh := login.unattended_ssh(lab, board):  # Ansible's code is not thread-safe.
                    checks[board.name] = pool.submit(_outcome_if_idle, board, ssh, cache, stop)
        idle = {name: outcome for name, check in checks.items() if (outcome := check.result())}
        counts = Counter(outcome.machine for outcome in idle.values() if outcome.machine)
        # The playbook refuses boards that are one machine.
        return {name: outcome for name, outcome in idle.items() if counts[outcome.machine] < 2}
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _may_be_idle(board: Board, cache: Cache) -> bool:
    """Leave out the boards that would probably be probed twice, such as new ones."""
    settings = board.settings
    if settings.worker or settings.reboot or settings.verify:
        return False
    return probing.stat_cache_slot(board, cache).file.exists()


def _outcome_if_idle(
    board: Board, ssh: login.SshLogin, cache: Cache, stop: threading.Event
) -> Outcome | None:
    def execute(command: str, data: Stream, *_: bool | ExtraLimits) -> tuple[int, bytes, bytes]:
        return _run(ssh.command(command), data, min(board.settings.timeout, _MOST_SECONDS), stop)

    session = BoardSession(board, Shell(execute), cache, State.of(board))
    with log.prefixed(board.label):
        try:
            plan, changes = find_changes(session)
        except Exception as error:  # The playbook meets the same error, and explains it.
            logger.debug("The board is left to the playbook: %s", error)
            return None
    if changes:
        return None
    session.state.outcome.machine = plan.facts.machine
    return Outcome.model_validate(masking.mask_fields(session.state.outcome.model_dump()))


def _run(
    command: list[str], data: Stream, timeout_s: int, stop: threading.Event
) -> tuple[int, bytes, bytes]:
    """Run ssh with a timeout, and with a limit on its output."""
    deadline = time.monotonic() + timeout_s

    def watch(finished: threading.Event) -> None:
        while not finished.wait(_POLL_SECONDS):
            if stop.is_set() or time.monotonic() > deadline:
                ssh.kill()

    with TemporaryFile() as stdin:
        data.write_to(stdin)
        stdin.seek(0)
        # In its own session, neither ssh nor a jump host's ssh has a terminal to ask questions on.
        ssh = subprocess.Popen(
            command,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    assert ssh.stdout
    with background_thread(watch):
        with ssh.stdout:
            stdout = ssh.stdout.read(limits.REPLY_BYTES)
        return ssh.wait(), stdout, b""
