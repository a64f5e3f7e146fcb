"""All that edgeprov writes outside its prefix: what leads logins, services and boots into it."""

from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal

from edgeprov.board.environment import Environment
from edgeprov.board.facts import Facts
from edgeprov.board.rendering import render

_PROFILE_D, _PROFILE = "/etc/profile.d/edgeprov.sh", "/etc/profile"
_PAM_ENVIRONMENT, _BASHRC = "/etc/environment", ".bashrc"
_SYSTEMD_RUNS = "/run/systemd/system"
_UNIT = "/etc/systemd/system/edgeprov.service"
_UNIT_ENABLED = "/etc/systemd/system/multi-user.target.wants/edgeprov.service"
_GENERATOR = "/etc/systemd/system-environment-generators/60-edgeprov"
_SYSV_SCRIPT = "/etc/init.d/edgeprov"
_SYSV_LINKS = [f"/etc/rc{level}.d/S99edgeprov" for level in range(2, 6)]
_BUSYBOX_RUNS, _BUSYBOX_SCRIPT = "/etc/init.d/rcS", "/etc/init.d/S99edgeprov"

PROBED = [
    *("/etc/profile.d", _PROFILE_D, _PROFILE, _PAM_ENVIRONMENT, _BASHRC),
    *(_SYSTEMD_RUNS, _UNIT, _UNIT_ENABLED, _GENERATOR),
    *("/etc/rc2.d", _SYSV_SCRIPT, *_SYSV_LINKS, _BUSYBOX_RUNS, _BUSYBOX_SCRIPT),
]


@dataclass(frozen=True)
class Hook:
    kind: Literal["file", "program", "link", "first_lines", "last_lines"]
    """A whole file, or marked lines in somebody else's."""
    path: str
    content: str
    """For a link, its target."""

    def in_place(self, facts: Facts) -> bool:
        """It must be on record too, or `remove` would leave it."""
        found, recorded = facts.paths.get(self.path), (c.subject for c in facts.changes or [])
        right = found is not None and (self.kind == "link" or found == self.content)
        return right and self.path in recorded


@dataclass
class Hooks:
    wanted: list[Hook] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What cannot be had on this board."""

    def pending(self, facts: Facts) -> list[Hook]:
        return [hook for hook in self.wanted if not hook.in_place(facts)]


def choose(env: Environment, facts: Facts) -> Hooks:
    if facts.android:
        return _for_android(env, facts)
    hooks = Hooks()
    source = render("source.sh", root=env.root)
    if "/etc/profile.d" in facts.paths:
        hooks.wanted.append(Hook("file", _PROFILE_D, source))
    else:
        hooks.wanted.append(Hook("last_lines", _PROFILE, _marked(source)))
    _for_ssh_commands(hooks, env, facts, source)
    _for_boot(hooks, env, facts)
    return hooks


def _for_android(env: Environment, facts: Facts) -> Hooks:
    """Its system is read-only."""
    notes = [f"start programs with {env.root}/with-env, which gives them the environment"]
    if facts.androids_root:
        notes.append(
            f"the governors will not survive a reboot; as root, run: sh {env.root}/boot.sh"
        )
    return Hooks(notes=notes)


def _marked(text: str) -> str:
    return f"# BEGIN edgeprov\n{text}# END edgeprov\n"


def _for_ssh_commands(hooks: Hooks, env: Environment, facts: Facts, source: str) -> None:
    """`ssh board command` reads no profile. PAM reads one file and bash another; ash reads none."""
    values = env.flat(facts.vendor_env)
    # PAM has no escapes, and starts a comment at any "#".
    held = {n: v for n, v in values.items() if facts.pam and not {"#", "'"} & set(v)}
    if facts.pam:
        lines = "".join(f"{name}='{value}'\n" for name, value in held.items())
        hooks.wanted.append(Hook("last_lines", _PAM_ENVIRONMENT, _marked(lines)))
    if PurePosixPath(facts.shell).name == "bash":
        # First, since the usual ~/.bashrc returns at once when it has no terminal.
        hooks.wanted.append(Hook("first_lines", f"{facts.home}/{_BASHRC}", _marked(source)))
    elif lost := [name for name in values if name not in held]:
        what = ", ".join(lost) if held else "the environment"
        hooks.notes.append(
            f"this SSH server and shell cannot give {what} to `ssh board command`; "
            f"start such commands with {env.root}/with-env"
        )


def _for_boot(hooks: Hooks, env: Environment, facts: Facts) -> None:
    init_script = render("init", root=env.root)
    if _SYSTEMD_RUNS in facts.paths:
        hooks.wanted += [
            Hook("program", _GENERATOR, render("generator", values=env.flat({}))),
            Hook("file", _UNIT, render("edgeprov.service", root=env.root)),
            Hook("link", _UNIT_ENABLED, _UNIT),
        ]
    elif "/etc/rc2.d" in facts.paths:
        hooks.wanted.append(Hook("program", _SYSV_SCRIPT, init_script))
        hooks.wanted += [Hook("link", link, _SYSV_SCRIPT) for link in _SYSV_LINKS]
    elif _BUSYBOX_RUNS in facts.paths:
        hooks.wanted.append(Hook("program", _BUSYBOX_SCRIPT, init_script))
    else:
        hooks.notes.append(
            "the governors will not survive a reboot, since the board has no init system that "
            f"edgeprov knows; have it run: sh {env.root}/boot.sh"
        )
