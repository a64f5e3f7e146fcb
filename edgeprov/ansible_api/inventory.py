"""Reading a lab outside a play, with Ansible's own loader."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ansible import constants
from ansible.cli import CLI
from ansible.errors import AnsibleError
from ansible.parsing.vault import PromptVaultSecret
from ansible.plugins.loader import init_plugin_loader
from ansible.template import Templar
from ansible.utils.vars import combine_vars
from ansible.vars.hostvars import HostVars
from ansible.vars.manager import VariableManager

from edgeprov.ansible_api import extra_vars as extra_vars_flag
from edgeprov.ansible_api import ignored_files
from edgeprov.ansible_api.loader import Loader
from edgeprov.ansible_api.selection import select, within_limit
from edgeprov.ansible_api.variables import read_host
from edgeprov.config.board import Board
from edgeprov.config.host import BOARDS, BUILDERS, Host, Variable
from edgeprov.config.lab import validate
from edgeprov.util import limits, run_log
from edgeprov.util.errors import InputError


@dataclass(frozen=True)
class Lab:
    inventory: Path
    boards: list[Board]
    """The boards that were selected."""
    all_boards: list[Board]
    extra_variables: Mapping[str, object]
    """The settings that flags such as --locked stand for."""
    extra_files: list[bytes]
    """Each --extra-vars, as the content of a file."""
    listing: "HostList"

    @property
    def folder(self) -> Path:
        return folder_of(self.inventory)

    def filtered(self, wanted: Callable[[Board], bool]) -> "Lab":
        return replace(self, boards=list(filter(wanted, self.boards)))


@dataclass(frozen=True)
class HostList:
    hosts: list[Host]
    within_limit: set[str]
    vault_password: str | None
    """The vault's password, if the user typed it in."""
    templar_for: Callable[[str], Templar]
    """Gives a host's templar, whose `available_variables` are all of that host's."""


def folder_of(inventory: Path) -> Path:
    """Return the folder that holds an inventory's files."""
    return (inventory.parent if inventory.is_file() else inventory).absolute()


def load(
    inventory: Path,
    board: str = "",
    limit: str = "",
    ask_vault_pass: bool = False,
    extra_variables: Mapping[str, object] | None = None,
    extra_vars: Sequence[str] = (),
    needs_lock: bool = True,
    needs_apps: bool = False,
) -> Lab:
    """Validate every board of an inventory, and select some. Call this once in a process."""
    extra_files = [*map(extra_vars_flag.as_file, extra_vars)]
    listing = read_hosts(inventory, ask_vault_pass, limit, extra_vars)
    extra = dict(extra_variables or {})
    given = {name: Variable(value, "the command line") for name, value in extra.items()}
    hosts = [replace(host, variables={**host.variables, **given}) for host in listing.hosts]
    builders = [host for host in hosts if BUILDERS in host.groups]
    candidates = [host for host in hosts if _meant_as_a_board(host)]
    if not board:  # This check comes first, because validating takes longer.
        limits.require_board_count(sum(host.name in listing.within_limit for host in candidates))
    every = validate(candidates, builders, needs_lock=needs_lock, group=BOARDS)
    if not every:
        raise InputError(
            f"{inventory} has no hosts in the group {BOARDS!r}. Add your boards there."
        )
    boards = [candidate for candidate in every if candidate.name in listing.within_limit]
    if not boards:
        raise InputError(f"--limit: {limit!r} matches no board of {inventory}.")
    chosen = select(boards, board) if board else boards
    limits.require_board_count(len(chosen))
    if needs_apps and (names := {each.name for each in chosen if each.apps}):
        # The apps of boards that are not selected need not have been built.
        validate([host for host in hosts if host.name in names], builders, needs_apps=True)
    return Lab(inventory.absolute(), chosen, every, extra, extra_files, listing)


def read_hosts(
    inventory: Path, ask_vault_pass: bool, limit: str = "", extra_vars: Sequence[str] = ()
) -> HostList:
    """Read every host, without validating it."""
    if not inventory.exists():
        raise InputError(f"There is no inventory at {inventory}. {_where_to_look(inventory)}")
    loader = _loader()
    try:
        vault_ids = list(constants.config.get_config_value("DEFAULT_VAULT_IDENTITY_LIST"))
        secrets = CLI.setup_vault_secrets(loader, vault_ids, [], ask_vault_pass, auto_prompt=False)
        manager = loader.read_inventory(inventory)
        variables = VariableManager(loader, manager)
        HostVars(manager, variables, loader)  # Lets a template read another host's variables.
        with TemporaryDirectory(prefix="edgeprov-") as scratch:
            for number, text in enumerate(extra_vars):
                file = Path(scratch, f"{number}{extra_vars_flag.ORIGIN}")
                given = extra_vars_flag.read(text, file, loader)
                variables.extra_vars.update(combine_vars(variables.extra_vars, given))
            hosts = [read_host(variables.get_vars(host=h), loader) for h in manager.get_hosts()]
    except AnsibleError as error:
        raise InputError(_unreadable(inventory, loader, error)) from error

    ignored_files.refuse_variables(folder_of(inventory), loader)
    typed = next((secret for _, secret in secrets if isinstance(secret, PromptVaultSecret)), None)
    if run_log.current:
        _note_identities(run_log.current, hosts)
    return HostList(
        hosts=hosts,
        within_limit=within_limit(manager, limit),
        vault_password=typed.bytes.decode() if typed else None,
        templar_for=lambda name: Templar(loader, variables.get_vars(host=manager.get_host(name))),
    )


def _note_identities(log: run_log.RunLog, hosts: list[Host]) -> None:
    log.add_identities("host", (host.name for host in hosts))
    log.add_identities("address", (host.login.address for host in hosts if host.has_address))
    log.add_identities("user", (host.login.user for host in hosts))


def read_file(file: Path) -> dict[str, dict[str, object]] | None:
    """Give each host of one inventory file with its variables. None if it is unreadable."""
    try:
        manager = _loader().read_inventory(file)
    except AnsibleError:
        return None
    return {host.name: host.get_vars() for host in manager.get_hosts()}


def _loader() -> Loader:
    _set_up_ansible()
    loader = Loader()
    # As in a play, so that both see the same values.
    loader.set_basedir(str(ignored_files.OWN_PLAYBOOKS))
    return loader


@functools.cache
def _set_up_ansible() -> None:
    init_plugin_loader()
    # By default an inventory that cannot be parsed is a warning, and then an empty run.
    constants.set_constant("INVENTORY_ANY_UNPARSED_IS_FAILED", True)


def _where_to_look(inventory: Path) -> str:
    for folder in () if inventory.is_absolute() else Path.cwd().parents:
        if (folder / inventory).exists():
            return f"Run the command in {folder}, which has one."
    return "Name yours with --inventory, or write a starter lab with: edgeprov init lab"


def _meant_as_a_board(host: Host) -> bool:
    has_profile = "edgeprov_board" in host.variables
    return BOARDS in host.groups or (has_profile and BUILDERS not in host.groups)


def _unreadable(inventory: Path, loader: Loader, error: AnsibleError) -> str:
    """Find the real cause. Ansible's own error says only that no plugin could read the file."""
    files = sorted(inventory.glob("*")) if inventory.is_dir() else [inventory]
    for file in filter(Path.is_file, files):
        if file.suffix in (".yml", ".yaml"):
            try:
                loader.load_from_file(str(file.absolute()))
            except AnsibleError as cause:
                error = cause
                break
        elif file.suffix.lower() in (".yml", ".yaml"):
            return (
                f"{file}: Ansible recognises YAML only by an ending in lower case. Rename the file."
            )
    if "vault" in error.message.lower():
        return f"{error} Use --ask-vault-pass, or set ANSIBLE_VAULT_PASSWORD_FILE."
    advice = "Correct the file, and check it with: edgeprov validate"
    if getattr(error.obj, "path", None):
        return f"{error.obj}: {error}\n{advice}"
    return f"{error}\nAn INI file must be UTF-8, with no byte-order mark. {advice}"
