"""Turning ansible-runner's events into progress lines and an outcome for each board."""

import difflib
import logging
import re
from collections.abc import Callable
from typing import Any, Literal

from edgeprov.ansible_api import relay
from edgeprov.ansible_api.protocol import PROGRESS
from edgeprov.config.board import Board
from edgeprov.results.report import BoardReport, Outcome
from edgeprov.util import log, masking

logger = logging.getLogger(__name__)

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_MASK = "$REDACTED$"
"""What ansible-core 2.22 and newer put wherever a vault's value occurs, even in host names."""
_OWN_ACTIONS = "edgeprov.lab."
_RUN_ONCE = [f"{_OWN_ACTIONS}{name}" for name in ("validate", "plan_rollout", "next_wave")]
_NO_RESULT = "Ansible gave no result for this board. Run ansible-playbook yourself to see why."


class Events:
    def __init__(self, boards: list[Board], on_task: Callable[[str], None]) -> None:
        self._boards = {board.name: board for board in boards}
        self._on_task = on_task
        self.outcomes = {board.name: _no_result(board) for board in boards}
        self._other_errors: dict[str, str] = {}
        """Each board's last failure in a task that is not edgeprov's. It may yet be rescued."""
        self._other_output: list[str] = []
        self._finished = False

    def handle(self, event: dict[str, Any]) -> bool:
        """Process one event. Returns False, so that ansible-runner does not write it to disk."""
        data, text = event.get("event_data", {}), _COLOUR.sub("", event.get("stdout", "")).strip()
        text = relay.from_display(text)
        match event.get("event"):  # On a busy machine, ansible-runner can give output with no kind.
            case "playbook_on_task_start":
                logger.debug("Ansible's task: %s", data["task"])
                self._on_task(data["task"])
            case "runner_on_ok" | "runner_on_failed" | "runner_on_unreachable" as kind:
                self._take_result(kind.removeprefix("runner_on_"), data)
            case "playbook_on_stats":
                self._finish([*data.get("failures", ()), *data.get("dark", ())])
            case "runner_on_file_diff" if text:
                logger.info("%s", text, extra=log.ONLY_SHOWN)
            case _ if text.startswith(PROGRESS):
                logger.info("%s", text.removeprefix(PROGRESS).replace(f"\n{PROGRESS}", "\n"))
            case _:
                self._other_output.append(text)
        return False

    def close(self, ending: str) -> None:
        """Note that the job has ended. `ending` says how."""
        if not self._finished:
            heading = f"ansible-playbook ended early, with {ending}:"
            # Ansible's errors quote the lines of the user's files.
            output = filter(None, self._other_output[-20:])
            self.fail_the_rest("failed", masking.quote(heading, output))

    def fail_the_rest(self, status: Literal["failed", "unreachable"], cause: str) -> None:
        """Give this error to each board that has none of its own."""
        for report in (outcome.board for outcome in self.outcomes.values()):
            if report.error in (None, _NO_RESULT):
                report.status, report.error = status, masking.mask(cause)

    def _finish(self, failed_hosts: list[str]) -> None:
        self._finished = True
        for board in (board for host in failed_hosts for board in self._named(host)):
            report = self.outcomes[board.name].board
            if report.error in (None, _NO_RESULT) and board.name in self._other_errors:
                report.status, report.error = "failed", self._other_errors[board.name]
        if failed_hosts and all(each.board.status == "ok" for each in self.outcomes.values()):
            self.fail_the_rest("failed", "ansible-playbook failed. Run it yourself to see why.")

    def _named(self, host: str) -> list[Board]:
        """Find the board of that name, of which Ansible may have masked a part."""
        if host in self._boards:
            return [self._boards[host]]
        pattern = ".+".join(map(re.escape, host.split(_MASK)))
        matches = [board for name, board in self._boards.items() if re.fullmatch(pattern, name)]
        return matches if len(matches) == 1 else []

    def _take_result(self, kind: str, data: dict[str, Any]) -> None:
        result = data["res"]
        if relay.KEY in result:
            result = relay.unpack(result[relay.KEY])
            outcome = Outcome.model_validate(result["outcome"])
            self.outcomes[outcome.board.name] = outcome
            boards = [self._boards[outcome.board.name]]
            for diff in filter(None, map(_diff_text, result["diffs"])):
                logger.info("%s", diff, extra=log.ONLY_SHOWN)
        elif data["task_action"] in _RUN_ONCE:
            boards = list(self._boards.values())
        else:
            boards = self._named(data["host"])
        if kind != "ok":
            # If a file could not be included, the cause is in `reason`.
            cause = masking.mask(_explain(str(result.get("reason") or result.get("msg", ""))))
            for board in boards:
                self._record_failure(board, kind, cause, data)

    def _record_failure(self, board: Board, kind: str, cause: str, data: dict[str, Any]) -> None:
        if data["task_action"].startswith(_OWN_ACTIONS):
            report = self.outcomes[board.name].board
            report.status = "unreachable" if kind == "unreachable" else "failed"
            report.error = cause
        elif not data.get("ignore_errors"):
            heading = masking.mask(f"The task '{data['task']}' failed:")
            self._other_errors[board.name] = masking.quote(heading, [cause])


def _diff_text(diff: dict[str, str]) -> str:
    """Write a change to a file as ansible-playbook's --diff does."""
    lines = difflib.unified_diff(
        diff["before"].splitlines(),
        diff["after"].splitlines(),
        fromfile=f"before: {diff['before_header']}",
        tofile=f"after: {diff['after_header']}",
        lineterm="",
    )
    return "\n".join(lines)


def _no_result(board: Board) -> Outcome:
    """Return the outcome of a board about which Ansible has said nothing. That is a failure."""
    report = BoardReport.of(board)
    report.status, report.error = "failed", _NO_RESULT
    return Outcome(board=report)


def _explain(message: str) -> str:
    """Replace ssh's messages about host keys, which are a long banner or say too little."""
    if "REMOTE HOST IDENTIFICATION HAS CHANGED" in message:
        removal = re.search(r"ssh-keygen -f .*? -R \S+", message)
        return (
            "The board's SSH host key has changed, so this may be another machine. If the board "
            f"was reflashed, remove the old key{f' ({removal[0]})' if removal else ''} and log in "
            "once with ssh."
        )
    if "Host key verification failed" in message:
        return (
            "The board's SSH host key is not known yet. Pin it with `edgeprov enroll`, or log in "
            "once with ssh."
        )
    return message.replace("\r", "").removeprefix("Task failed: ").strip()
