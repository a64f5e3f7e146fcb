"""Running the provisioning playbook through ansible-runner, and gathering its events."""

import getpass
import json
import os
import re
import shlex
import signal
import sysconfig
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ansible_runner
from ansible import constants

from edgeprov.action import OUTCOME, PROGRESS
from edgeprov.cli.display import Progress
from edgeprov.config.fields import unknown
from edgeprov.config.inventory import Lab
from edgeprov.errors import EdgeprovError, InputError
from edgeprov.report import BoardReport, Outcome

_TAGS = ("build", "deploy", "all")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


@dataclass(frozen=True)
class Options:
    check: bool = False
    diff: bool = False
    tags: str = ""
    ask_become_pass: bool = False

    def __post_init__(self) -> None:
        for tag in filter(None, self.tags.split(",")):
            if tag.strip() not in _TAGS:
                raise InputError(f"--tags: {unknown('tag', tag, _TAGS)}")


def run(lab: Lab, options: Options) -> list[Outcome]:
    """An outcome for each of the lab's boards."""
    flags = ["--check"] * options.check + ["--diff"] * options.diff
    flags += ["--tags", options.tags] if options.tags else []
    # Passwords are typed at Ansible's prompts, so they reach no file, variable or command line.
    answers = {}
    if options.ask_become_pass:
        flags.append("--ask-become-pass")
        answers[r"BECOME password.*:\s*$"] = getpass.getpass("sudo password of the boards: ")
    if lab.vault_password:
        flags.append("--ask-vault-pass")
        answers[r"Vault password.*:\s*$"] = lab.vault_password

    with Progress() as progress:
        events = _Events(lab, progress)
        status = _run(lab, flags, answers, events.handle)
    if not events.finished:
        output = "\n".join(events.other_output[-20:])
        raise EdgeprovError(f"ansible-playbook ended early, with status {status}:\n{output}")
    return list(events.outcomes.values())


def _run(
    lab: Lab, flags: list[str], answers: dict[str, str], handle: Callable[[dict[str, Any]], bool]
) -> int:
    checking = constants.config.get_config_value("HOST_KEY_CHECKING")
    environment = {
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()]),
        # ansible-runner turns it off otherwise, whatever ansible.cfg says.
        "ANSIBLE_HOST_KEY_CHECKING": str(checking),
    }
    stop = threading.Event()
    handlers = {s: signal.signal(s, lambda *_: stop.set()) for s in (signal.SIGINT, signal.SIGTERM)}
    try:
        with TemporaryDirectory(prefix="edgeprov-") as private:
            hosts = Path(private, "hosts")
            hosts.write_text("\n".join(board.name for board in lab.boards))
            Path(private, "env").mkdir()
            Path(private, "env/settings").write_text(json.dumps({"pexpect_timeout": 0.2}))
            runner = ansible_runner.run(
                private_data_dir=private,
                project_dir=str(Path.cwd()),
                playbook="edgeprov.lab.provision",
                cmdline=shlex.join(["-i", str(lab.inventory), "--limit", f"@{hosts}", *flags]),
                envvars=environment,
                passwords=answers,
                suppress_env_files=True,
                fact_cache_type="memory",
                quiet=True,
                event_handler=handle,
                cancel_callback=stop.is_set,
            )
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if stop.is_set():
        raise KeyboardInterrupt
    return int(runner.rc)


class _Events:
    def __init__(self, lab: Lab, progress: Progress) -> None:
        self._progress = progress
        self.outcomes = {b.name: Outcome(board=BoardReport.of(b)) for b in lab.boards}
        self.other_output: list[str] = []
        self.finished = False

    def handle(self, event: dict[str, Any]) -> bool:
        """Returns False, so that the event is not written to disk."""
        data, text = event.get("event_data", {}), _COLOUR.sub("", event.get("stdout", "")).strip()
        match event["event"]:
            case "playbook_on_task_start":
                self._progress.stage(data["task"])
            case "runner_on_ok":
                self._record(data)
            case "runner_on_failed" | "runner_on_unreachable" as kind:
                self._fail(data, unreachable=kind == "runner_on_unreachable")
            case "playbook_on_stats":
                self.finished = True
            case "runner_on_file_diff":
                self._progress.say(text)
            case _ if text.startswith(PROGRESS):
                self._progress.say(text.removeprefix(PROGRESS))
            case _:
                self.other_output.append(text)
        return False

    def _record(self, data: dict[str, Any]) -> None:
        result = data["res"]
        state = result.get("ansible_facts", {}).get("edgeprov", {})
        if outcome := result.get(OUTCOME) or state.get("outcome"):
            self.outcomes[data["host"]] = Outcome.model_validate(outcome)

    def _fail(self, data: dict[str, Any], unreachable: bool) -> None:
        self._record(data)
        # The task that runs once for all boards fails them all.
        everyone = data["task_action"].endswith(".validate")
        for name in self.outcomes if everyone else [data["host"]]:
            report = self.outcomes[name].board
            report.status = "unreachable" if unreachable else "failed"
            report.error = _explain(str(data["res"].get("msg", "")))


def _explain(message: str) -> str:
    """ssh's own words for a host key problem are a banner, or nothing at all."""
    if "REMOTE HOST IDENTIFICATION HAS CHANGED" in message:
        removal = re.search(r"ssh-keygen -f .*? -R \S+", message)
        return (
            "its host key has changed, so this may be another machine. If the board was reflashed, "
            f"remove the old key{f' ({removal[0]})' if removal else ''} and log in once with ssh"
        )
    if "Host key verification failed" in message:
        return "its host key is not known yet. Log in once with ssh, to check and accept it"
    return message.replace("\r", "").removeprefix("Task failed: ").strip()
