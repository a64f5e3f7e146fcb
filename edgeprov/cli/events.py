"""From ansible-runner's events to progress and an outcome for each board."""

import re
from typing import Any, Literal

from pydantic import ValidationError

from edgeprov.action import OUTCOME, PROGRESS
from edgeprov.cli.display import Progress
from edgeprov.config.board import Board
from edgeprov.report import BoardReport, Outcome

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_MASK = "$REDACTED$"
"""What ansible-core 2.22 and newer put wherever a vault's value occurs, in host names too."""
_FOR_ALL = (".validate", ".plan_rollout", ".next_wave")
"""The actions that run once."""
_NO_RESULT = (
    "Ansible gave no readable result for it. If a vault holds a common word, Ansible masks that "
    "word in results: move it out of the vault"
)


class Events:
    def __init__(self, boards: list[Board], progress: Progress) -> None:
        self._boards = {board.name: board for board in boards}
        self._progress = progress
        self.outcomes = {board.name: _unheard_of(board) for board in boards}
        self._other_output: list[str] = []
        self._finished = False

    def handle(self, event: dict[str, Any]) -> bool:
        """Returns False, so that the event is not written to disk."""
        data, text = event.get("event_data", {}), _COLOUR.sub("", event.get("stdout", "")).strip()
        match event["event"]:
            case "playbook_on_task_start":
                self._progress.stage(data["task"])
            case "runner_on_ok" | "runner_on_failed" | "runner_on_unreachable" as kind:
                for board in self._concerned(data):
                    self._record(board, kind.removeprefix("runner_on_"), data["res"])
            case "playbook_on_stats":
                self._finished = True
                if (data.get("failures") or data.get("dark")) and self._all_well:
                    self.fail_the_rest("failed", "ansible-playbook failed; run it to see why")
            case "runner_on_file_diff":
                self._progress.say(text)
            case _ if text.startswith(PROGRESS):
                self._progress.say(text.removeprefix(PROGRESS))
            case _:
                self._other_output.append(text)
        return False

    @property
    def _all_well(self) -> bool:
        return all(outcome.board.status == "ok" for outcome in self.outcomes.values())

    def close(self, ending: str) -> None:
        """The job has ended in that way."""
        if not self._finished:
            output = "\n".join(filter(None, self._other_output[-20:]))
            self.fail_the_rest("failed", f"ansible-playbook ended early, with {ending}:\n{output}")

    def fail_the_rest(self, status: Literal["failed", "unreachable"], cause: str) -> None:
        for report in (outcome.board for outcome in self.outcomes.values()):
            if report.error in (None, _NO_RESULT):
                report.status, report.error = status, cause

    def _concerned(self, data: dict[str, Any]) -> list[Board]:
        if data["task_action"].endswith(_FOR_ALL):
            return list(self._boards.values())
        if data["host"] in self._boards:
            return [self._boards[data["host"]]]
        pattern = ".+".join(map(re.escape, data["host"].split(_MASK)))
        matches = [board for name, board in self._boards.items() if re.fullmatch(pattern, name)]
        return matches if len(matches) == 1 else []

    def _record(self, board: Board, kind: str, result: dict[str, Any]) -> None:
        if OUTCOME in result:
            try:
                outcome = Outcome.model_validate(result[OUTCOME])
                outcome.board.name, outcome.board.profile = board.name, board.profile.name
            except ValidationError:
                outcome = _unheard_of(board)
            self.outcomes[board.name] = outcome
        if kind != "ok":
            report = self.outcomes[board.name].board
            report.status = "unreachable" if kind == "unreachable" else "failed"
            # A role that could not be included has its reason apart from the message.
            report.error = _explain(str(result.get("reason") or result.get("msg", "")))


def _unheard_of(board: Board) -> Outcome:
    """Silence is never a success."""
    report = BoardReport.of(board)
    report.status, report.error = "failed", _NO_RESULT
    return Outcome(board=report)


def _explain(message: str) -> str:
    """ssh's own words for a host key problem are a banner, or nothing at all."""
    if "REMOTE HOST IDENTIFICATION HAS CHANGED" in message:
        removal = re.search(r"ssh-keygen -f .*? -R \S+", message)
        return (
            "its host key has changed, so this may be another machine. If the board was reflashed, "
            f"remove the old key{f' ({removal[0]})' if removal else ''} and log in once with ssh"
        )
    if "Host key verification failed" in message:
        return (
            "its host key is not known yet. Pin it with `edgeprov enroll`, or log in once with ssh"
        )
    return message.replace("\r", "").removeprefix("Task failed: ").strip()
