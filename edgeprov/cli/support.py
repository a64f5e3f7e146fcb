"""The `support` command: one zip file with all that a bug report needs."""

import getpass
import json
import platform
import re
import socket
import zipfile
from dataclasses import dataclass, replace
from importlib.metadata import distributions
from pathlib import Path

from edgeprov.ansible_api.inventory import Lab
from edgeprov.builds.cache import Cache
from edgeprov.cli.common import display, outputs, play
from edgeprov.results.redaction import Redactor
from edgeprov.results.report import Report
from edgeprov.steps.doctor import DoctorParams
from edgeprov.util import masking, run_log
from edgeprov.util.atomic_write import atomic_write

_README = "edgeprov-support.txt"
"""The first member. Its name at the start of a file identifies an earlier support file."""
_EARLIER_RUNS = 10
_MOST_CHARACTERS = 2 << 20
_REMOVED = """\
These were never written down: diffs, the values of edgeprov_env, your apps'
commands, the arguments of `run`, and what your programs printed.
These were taken out: the values in your vaults, the names and addresses of
hosts, user names, home folders, SSH keys, serial numbers and private servers.
These stay: the names of your variables, models, apps and files, your build
flags, library folders, and the messages of engines, drivers, compilers and ssh.
Read the files before you share them."""
_OLD_LOGS = "The logs of edgeprov 0.2.0 were left out, because they may hold secrets."


@dataclass(frozen=True)
class _Member:
    name: str
    description: str
    content: object
    """A text, or a JSON value."""


def main(lab: Lab, *, file: Path, offline: bool, dry_run: bool, as_json: bool) -> None:
    """Write the file. A board that fails is described in it, and does not fail this command."""
    outputs.writable(lab, "file", file, _README)
    if dry_run:
        print(f"Would write {file}")
        return
    newest = run_log.logs_of(lab.folder)[-_EARLIER_RUNS:]
    earlier = list(filter(run_log.may_be_shared, newest))
    reachable = lab.filtered(lambda board: board.deployable and not offline)
    doctor = play.report("doctor", reachable, replace(play.CHECK, params=DoctorParams(fix=False)))
    status = play.report("provision", reachable, play.CHECK)

    members = [_Member("versions.txt", "This machine and its Python packages", _versions())]
    if reachable.boards:
        members += [
            _Member("doctor.json", "What `doctor` found", doctor.model_dump(mode="json")),
            _Member("status.json", "The drift and the proofs", status.model_dump(mode="json")),
        ]
    identities, logs = _read_logs(earlier)
    members += logs + _failed_builds(status)
    redactor = Redactor(_identities(lab, identities))
    lines = [f"{each.name}: {each.description}" for each in members]
    if earlier != newest:
        lines.append(_OLD_LOGS)
    readme = "\n".join([*lines, "", _REMOVED])
    file.touch()
    file.chmod(0o600)  # The new content keeps this mode.
    with atomic_write(file) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(_README, readme + "\n")
        for member in members:
            content = redactor.value(member.content)
            text = content if isinstance(content, str) else json.dumps(content, indent=2)
            archive.writestr(member.name, text)
    report = Report(boards=doctor.boards, support=str(file))
    display.print_report(
        report, as_json, lambda _: print(f"Wrote {file}, which holds:\n\n{readme}")
    )


def _versions() -> str:
    system = platform.freedesktop_os_release().get("PRETTY_NAME", "Linux")
    lines = [f"{system} on {platform.machine()}", f"Python {platform.python_version()}"]
    lines += sorted({f"{each.name}=={each.version}" for each in distributions()}, key=str.lower)
    return "\n".join(lines) + "\n"


def _read_logs(earlier: list[Path]) -> tuple[list[dict[str, list[str]]], list[_Member]]:
    """Read the logs. Each also names the hosts of its time, which the inventory may have lost."""
    files = {f"logs/{file.name}": ("The log of an earlier run", file) for file in earlier}
    if run_log.current and run_log.current.file:
        files = {"probe.log": ("The boards' replies to the probe", run_log.current.file)} | files
    identities, members = [], []
    for name, (description, file) in files.items():
        text, of_that_run = run_log.read(file)
        # The probe tells the login user, whom the inventory need not name.
        identities += [of_that_run, {"user": re.findall(r"^ +user: (\S+)$", text, re.MULTILINE)}]
        members.append(_Member(name, description, _end_of(text)))
    return identities, members


def _failed_builds(status: Report) -> list[_Member]:
    logs = (Cache.default().root / f"logs/{build.key}.log" for build in status.builds)
    return [
        _Member(
            f"builds/{log.name}",
            "The log of a failed build",
            _end_of(log.read_text(errors="replace")),
        )
        for log in logs
        if log.with_suffix(".error").exists() and log.exists()
    ]


def _end_of(text: str) -> str:
    return text if len(text) <= _MOST_CHARACTERS else text[-_MOST_CHARACTERS:].partition("\n")[2]


def _identities(lab: Lab, of_runs: list[dict[str, list[str]]]) -> dict[str, list[str]]:
    values = (value for board in lab.all_boards for value in board.settings.env.values())
    found = {
        "host": [host.name for host in lab.listing.hosts],
        "address": [host.login.address for host in lab.listing.hosts if host.has_address],
        "user": [getpass.getuser(), *(host.login.user for host in lab.listing.hosts)],
        "controller": [socket.gethostname()],
        "folder": [str(Cache.default().root), str(lab.folder.parent), str(Path.home())],
        "value": [value for value in values if len(value) >= masking.SHORTEST],
    }
    found["folder"] = [folder for folder in found["folder"] if folder != "/"]
    for kind, words in (item for identities in of_runs for item in identities.items()):
        found.setdefault(kind, []).extend(words)
    return found
