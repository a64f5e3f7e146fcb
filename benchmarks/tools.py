"""edgeprov and its peers. Each brings a fleet to the same state."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from uv import find_uv_bin

from benchmarks.fleet import Fleet

Tool = Callable[[Fleet], None]

MITOGEN, PYINFRA = "mitogen==0.3.54", "pyinfra==3.10.0"
_PEERS = Path(__file__).with_name("peers")


def install(folder: Path) -> None:
    """Apart from edgeprov's own packages, since pyinfra needs another paramiko."""
    uv, python = [find_uv_bin(), "--quiet", "--no-config"], str(folder / "peers/bin/python")
    subprocess.run([*uv, "venv", "--python", sys.executable, folder / "peers"], check=True)
    command = [*uv, "pip", "install", "--compile-bytecode", "--python", python]
    subprocess.run([*command, PYINFRA], check=True)
    subprocess.run([*command, "--target", folder / "mitogen", MITOGEN], check=True)


def edgeprov(fleet: Fleet, **environment: str) -> None:
    fleet.lab.command("edgeprov", "provision", **environment)


def verify(fleet: Fleet) -> None:
    fleet.lab.command("edgeprov", "provision", "--verify")


def playbook(fleet: Fleet, **environment: str) -> None:
    fleet.lab.command("ansible-playbook", str(_PEERS / "conventional.yml"), **environment)


def playbook_uncompressed(fleet: Fleet) -> None:
    playbook(fleet, ANSIBLE_SSH_ARGS="-o ControlMaster=auto -o ControlPersist=60s")


def mitogen(fleet: Fleet) -> None:
    plugins = fleet.lab.folder / "mitogen/ansible_mitogen/plugins/strategy"
    playbook(fleet, ANSIBLE_STRATEGY="mitogen_linear", ANSIBLE_STRATEGY_PLUGINS=str(plugins))


def pyinfra(fleet: Fleet) -> None:
    folder, login = fleet.lab.folder, fleet.login
    data = {"ssh_hostname": "127.0.0.1", "ssh_user": login["user"], "ssh_key": login["key"]}
    data |= {"ssh_known_hosts_file": login["known_hosts"]}
    hosts = [
        (board.name, {**data, "ssh_port": port, "archives": fleet.archives})
        for port, board in fleet.boards.items()
    ]
    (folder / "hosts.py").write_text(f"boards = {hosts!r}")
    program = str(folder / "peers/bin/pyinfra")
    fleet.lab.command(program, "--yes", "hosts.py", str(_PEERS / "steps.py"))


# The parts of a run with nothing to do, each by itself.


def validation(fleet: Fleet) -> None:
    fleet.lab.command("edgeprov", "validate")


def logins(fleet: Fleet) -> None:
    fleet.on_each("true")
