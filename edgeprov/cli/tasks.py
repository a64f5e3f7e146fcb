"""The tasks' names and flags. Their work is imported late, so that --help is quick."""

import functools
import inspect
import sys
import warnings
from collections.abc import Callable
from json import dumps
from pathlib import Path
from typing import Any

from invoke.collection import Collection
from invoke.context import Context
from invoke.exceptions import Exit
from invoke.tasks import Task

from edgeprov.errors import EdgeprovError, InputError

_INTERRUPTED = 130
_HELP = {
    "inventory": "An Ansible inventory: a file or a folder. Default: inventory",
    "board": "A host, or a profile. A profile means its real boards, or else its virtual ones",
    "limit": "An Ansible host pattern",
    "json": "Print one JSON document on standard output",
    "check": "Change nothing, and say what would change. Invoke's --dry does the same",
    "diff": "Show the text of what changes",
    "tags": "Run only these parts: build, deploy",
    "offline": "Ask no board, and assume that each is bare",
    "ask_become_pass": "Ask for the boards' sudo password",
    "ask_vault_pass": "Ask for the Ansible Vault password",
    "addresses": "[NAME=][USER@]HOST[:PORT], with commas between several; or @FILE",
    "user": "The login user, where an address names none. Default: root",
    "key": "The SSH key to install. Default: the first of ssh's usual ones",
    "accept_new_key": "Replace a pinned host key, as after reflashing",
    "folder": "Where to write the lab",
}

namespace = Collection()


def _task(body: Callable[..., None]) -> Callable[..., None]:
    """Register a task. This is the one place where an error becomes a message and a status."""

    @functools.wraps(body)
    def guarded(*arguments: Any, **flags: Any) -> None:
        # Ansible's imports warn of things that users can do nothing about.
        warnings.filterwarnings("ignore", module="ansible")
        try:
            body(*arguments, **flags)
        except (EdgeprovError, OSError) as error:
            if flags.get("json"):
                print(dumps({"version": 1, "error": str(error), "boards": [], "builds": []}))
            print(f"error: {error}", file=sys.stderr)
            raise Exit(code=getattr(error, "exit_status", 1)) from error
        except KeyboardInterrupt as error:
            raise Exit("Interrupted. Run again to resume.", _INTERRUPTED) from error

    flags = list(inspect.signature(body).parameters)[1:]
    described = {flag: _HELP[flag] for flag in flags}
    namespace.add_task(Task(guarded, help=described, auto_shortflags=False))
    return body


@_task
def provision(
    context: Context,
    inventory: str = "inventory",
    board: str = "",
    limit: str = "",
    check: bool = False,
    diff: bool = False,
    tags: str = "",
    ask_become_pass: bool = False,
    ask_vault_pass: bool = False,
    json: bool = False,
) -> None:
    """Build, install and prove the engines on boards."""
    from edgeprov.cli import commands, playbook
    from edgeprov.config.inventory import load

    lab = load(Path(inventory), board, limit, ask_vault_pass)
    options = playbook.Options(check or context.config.run.dry, diff, tags, ask_become_pass)
    raise Exit(code=commands.provision(lab, options, json))


@_task
def plan(
    context: Context,
    inventory: str = "inventory",
    board: str = "",
    limit: str = "",
    offline: bool = False,
    ask_vault_pass: bool = False,
    json: bool = False,
) -> None:
    """Show what would be built and changed. Boards need not be switched on."""
    from edgeprov.cli import commands
    from edgeprov.config.inventory import load

    raise Exit(
        code=commands.plan(load(Path(inventory), board, limit, ask_vault_pass), offline, json)
    )


@_task
def build(
    context: Context,
    inventory: str = "inventory",
    board: str = "",
    limit: str = "",
    ask_become_pass: bool = False,
    ask_vault_pass: bool = False,
    json: bool = False,
) -> None:
    """Fill the cache for boards as the inventory declares them. They need not be switched on."""
    from edgeprov.cli import commands, playbook
    from edgeprov.config.inventory import load

    lab = load(Path(inventory), board, limit, ask_vault_pass)
    options = playbook.Options(context.config.run.dry, ask_become_pass=ask_become_pass)
    raise Exit(code=commands.build(lab, options, json))


@_task
def models(
    context: Context,
    inventory: str = "inventory",
    board: str = "",
    limit: str = "",
    ask_vault_pass: bool = False,
    json: bool = False,
) -> None:
    """Convert and check each engine's model, without building the engines."""
    from edgeprov.cli import commands
    from edgeprov.config.inventory import load

    lab = load(Path(inventory), board, limit, ask_vault_pass)
    dry = context.config.run.dry
    raise Exit(code=commands.plan(lab, True, json) if dry else commands.models(lab, json))


@_task
def status(
    context: Context,
    inventory: str = "inventory",
    board: str = "",
    limit: str = "",
    ask_vault_pass: bool = False,
    json: bool = False,
) -> None:
    """Say how each board differs from the inventory, and exit 1 if any does."""
    from edgeprov.cli import commands
    from edgeprov.config.inventory import load

    raise Exit(code=commands.status(load(Path(inventory), board, limit, ask_vault_pass), json))


@_task
def remove(
    context: Context,
    inventory: str = "inventory",
    board: str = "",
    limit: str = "",
    check: bool = False,
    ask_become_pass: bool = False,
    ask_vault_pass: bool = False,
    json: bool = False,
) -> None:
    """Undo all that edgeprov did to boards. Packages that it installed are listed, and stay."""
    from edgeprov.cli import commands, playbook
    from edgeprov.config.inventory import load

    if not (board or limit):
        raise InputError("remove needs --board or --limit; for every board, give --limit all")
    lab = load(Path(inventory), board, limit, ask_vault_pass)
    options = playbook.Options(check or context.config.run.dry, ask_become_pass=ask_become_pass)
    raise Exit(code=commands.remove(lab, options, json))


@_task
def enroll(
    context: Context,
    addresses: str,
    inventory: str = "inventory",
    user: str = "root",
    key: str = "",
    accept_new_key: bool = False,
    ask_vault_pass: bool = False,
    json: bool = False,
) -> None:
    """Pin boards' host keys, install your key, and add them to the inventory."""
    from edgeprov.cli import display, enrolling
    from edgeprov.enroll.enrolment import Enrolment

    enrolment = Enrolment(Path(inventory), user, key, accept_new_key, display.say)
    dry = context.config.run.dry
    raise Exit(code=enrolling.run(enrolment, addresses, ask_vault_pass, dry, json))


@_task
def validate(
    context: Context,
    inventory: str = "inventory",
    board: str = "",
    limit: str = "",
    ask_vault_pass: bool = False,
    json: bool = False,
) -> None:
    """Check a lab's inventory and profiles, without connecting to anything."""
    from edgeprov.cli import commands
    from edgeprov.config.inventory import load

    commands.validate(load(Path(inventory), board, limit, ask_vault_pass), json)


@_task
def boards(context: Context, inventory: str = "inventory", json: bool = False) -> None:
    """List the board profiles, a lab's own included."""
    from edgeprov.cli import commands

    commands.boards(Path(inventory), json)


@_task
def init(context: Context, folder: str) -> None:
    """Write a starter lab, with one virtual board."""
    from edgeprov.cli import starter

    starter.write(Path(folder), dry=context.config.run.dry)


@_task
def schema(context: Context) -> None:
    """Print the JSON Schema of inventories and profiles, for editors."""
    from edgeprov.config.schema import schema_text

    print(schema_text(), end="")
