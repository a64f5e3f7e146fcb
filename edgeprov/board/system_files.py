"""The files that edgeprov writes outside its prefix, for logins, services and the boot."""

from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal

from edgeprov.board.environment import Environment
from edgeprov.board.facts import Facts
from edgeprov.board.templating import render

_PROFILE_D, _PROFILE = "/etc/profile.d/edgeprov.sh", "/etc/profile"
_PAM_ENVIRONMENT, _BASHRC = "/etc/environment", ".bashrc"
_SYSTEMD_RUNS = "/run/systemd/system"
_UNIT = "/etc/systemd/system/edgeprov.service"
_UNIT_ENABLED = "/etc/systemd/system/multi-user.target.wants/edgeprov.service"
APP_UNIT = "/etc/systemd/system/edgeprov-app@.service"
_GENERATOR = "/etc/systemd/system-environment-generators/60-edgeprov"
_SYSV_SCRIPT = "/etc/init.d/edgeprov"
_SYSV_LINKS = [f"/etc/rc{level}.d/S99edgeprov" for level in range(2, 6)]
_BUSYBOX_RUNS, _BUSYBOX_SCRIPT = "/etc/init.d/rcS", "/etc/init.d/S99edgeprov"

PROBED = [
    "/etc/profile.d", _PROFILE_D, _PROFILE, _PAM_ENVIRONMENT, _BASHRC,
    _SYSTEMD_RUNS, _UNIT, _UNIT_ENABLED, _GENERATOR, APP_UNIT,
    "/etc/rc2.d", _SYSV_SCRIPT, *_SYSV_LINKS, _BUSYBOX_RUNS, _BUSYBOX_SCRIPT,
]  # fmt: skip
"""The paths that the probe must look at."""
USUAL = ("/etc/profile.d", _SYSTEMD_RUNS)
"""Those of them that decide which files a Debian or an Ubuntu gets."""


@dataclass(frozen=True)
class SystemFile:
    kind: Literal["file", "program", "link", "first_lines", "last_lines"]
    """A whole file, a link, or a block of marked lines in a file of the system's."""
    path: str
    content: str
    """For a link, its target."""

    def in_place(self, facts: Facts) -> bool:
        """Whether the board has this content, and has recorded it so that `remove` can undo it."""
        found, recorded = facts.paths.get(self.path), (c.subject for c in facts.changes or [])
        right = found is not None and (self.kind == "link" or found == self.content)
        return right and self.path in recorded


@dataclass
class SystemFiles:
    wanted: list[SystemFile] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What this board cannot support."""

    def pending(self, facts: Facts) -> list[SystemFile]:
        return [file for file in self.wanted if not file.in_place(facts)]


def choose(env: Environment, facts: Facts) -> SystemFiles:
    """Choose the files that suit the board's shell, SSH server and init system."""
    if facts.android:
        return _for_android(env, facts)
    files = SystemFiles()
    source = render("source.sh", root=env.root)
    if "/etc/profile.d" in facts.paths:
        files.wanted.append(SystemFile("file", _PROFILE_D, source))
    else:
        files.wanted.append(SystemFile("last_lines", _PROFILE, _marked(source)))
    _for_ssh_commands(files, env, facts, source)
    _for_boot(files, env, facts)
    return files


def _for_android(env: Environment, facts: Facts) -> SystemFiles:
    """Write nothing, because Android's system is read-only."""
    notes = [f"Start programs with {env.root}/with-env, which gives them the environment."]
    if facts.android_root:
        notes.append(
            "The governors will not survive a reboot. After each boot, run as root: "
            f"sh {env.root}/boot.sh"
        )
    return SystemFiles(notes=notes)


def _marked(text: str) -> str:
    return f"# BEGIN edgeprov\n{text}# END edgeprov\n"


def _for_ssh_commands(files: SystemFiles, env: Environment, facts: Facts, source: str) -> None:
    """Cover `ssh board command`, which reads no profile. PAM and bash read other files."""
    values = env.flat(facts.vendor_env)
    # PAM has no escapes, and starts a comment at any "#".
    for_pam = {n: v for n, v in values.items() if facts.pam and not {"#", "'"} & set(v)}
    if facts.pam:
        lines = "".join(f"{name}='{value}'\n" for name, value in for_pam.items())
        files.wanted.append(SystemFile("last_lines", _PAM_ENVIRONMENT, _marked(lines)))
    if PurePosixPath(facts.shell).name == "bash":
        # The lines go first, because the usual ~/.bashrc returns at once when it has no terminal.
        files.wanted.append(SystemFile("first_lines", f"{facts.home}/{_BASHRC}", _marked(source)))
    elif lost := [name for name in (*values, *env.secrets) if name not in for_pam]:
        what = ", ".join(lost) if for_pam else "the environment"
        files.notes.append(
            f"This SSH server and shell cannot give {what} to `ssh board command`. "
            f"Start such commands with {env.root}/with-env."
        )


def _for_boot(files: SystemFiles, env: Environment, facts: Facts) -> None:
    init_script = render("init", root=env.root)
    if _SYSTEMD_RUNS in facts.paths:
        files.wanted += _for_systemd(env, facts)
    elif "/etc/rc2.d" in facts.paths:
        files.wanted.append(SystemFile("program", _SYSV_SCRIPT, init_script))
        files.wanted += [SystemFile("link", link, _SYSV_SCRIPT) for link in _SYSV_LINKS]
    elif _BUSYBOX_RUNS in facts.paths:
        files.wanted.append(SystemFile("program", _BUSYBOX_SCRIPT, init_script))
    else:
        what = "governors and the services" if env.service_user else "governors"
        files.notes.append(
            f"The {what} will not survive a reboot, because edgeprov does not know the board's "
            f"init system. Make it run: sh {env.root}/boot.sh"
        )


def _for_systemd(env: Environment, facts: Facts) -> list[SystemFile]:
    prefix = PurePosixPath(env.root).parent
    file_system = facts.file_systems.get(str(prefix))
    mount_point = file_system.mount_point if file_system else "/"
    mounts = [str(prefix)]
    if not prefix.is_relative_to(mount_point):  # systemd does not follow a link to another disk.
        mounts.append(mount_point)
    unit = render("edgeprov.service", root=env.root, mounts=mounts, has_own_disk=mount_point != "/")
    files = [
        SystemFile("program", _GENERATOR, render("generator", values=env.flat({}))),
        SystemFile("file", _UNIT, unit),
        SystemFile("link", _UNIT_ENABLED, _UNIT),
    ]
    if env.service_user:
        unit = render("edgeprov-app@.service", root=env.root, mounts=mounts, user=env.service_user)
        files.append(SystemFile("file", APP_UNIT, unit))
    return files
