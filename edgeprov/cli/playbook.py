"""Running a playbook through ansible-runner."""

import getpass
import json
import os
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

from edgeprov.cli.display import Progress
from edgeprov.cli.events import Events
from edgeprov.config.fields import unknown
from edgeprov.config.inventory import Lab
from edgeprov.errors import EdgeprovError, InputError
from edgeprov.report import Outcome

_TAGS = ("build", "deploy", "all")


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


def run(lab: Lab, options: Options, name: str = "provision") -> list[Outcome]:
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
        events = Events(lab.boards, progress)
        status = _run(name, lab, flags, answers, events.handle)
    if not events.finished:
        output = "\n".join(events.other_output[-20:])
        raise EdgeprovError(f"ansible-playbook ended early, with status {status}:\n{output}")
    outcomes = list(events.outcomes.values())
    if status and all(outcome.board.status == "ok" for outcome in outcomes):
        raise EdgeprovError(f"ansible-playbook failed with status {status}; run it to see why")
    return outcomes


def _run(
    name: str,
    lab: Lab,
    flags: list[str],
    answers: dict[str, str],
    handle: Callable[[dict[str, Any]], bool],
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
                playbook=f"edgeprov.lab.{name}",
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
