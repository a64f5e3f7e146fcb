"""Refusing settings in a lab's files that ansible-playbook may read, and edgeprov does not.

edgeprov runs its own playbooks, so Ansible looks for variables beside those and the inventory.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import yaml
from ansible.errors import AnsibleError
from ansible.parsing.dataloader import DataLoader

from edgeprov.ansible_api.variables import is_ours
from edgeprov.config import lockfile
from edgeprov.config.problems import InvalidLabError, Problem
from edgeprov.util import documents
from edgeprov.util.documents import OversizedError

OWN_PLAYBOOKS = Path(__file__).parents[2] / "ansible_collections/edgeprov/lab/playbooks"
_IMPORT_KEYS = {"ansible.builtin.import_playbook", "import_playbook"}


def refuse_variables(inventory_folder: Path, loader: DataLoader) -> None:
    """Refuse edgeprov's variables in a group_vars/ or host_vars/ outside the inventory."""
    lab = lockfile.path_for(inventory_folder).parent
    others = {folder.resolve() for folder in (lab, lab / "playbooks", Path.cwd())}
    others -= {inventory_folder.resolve(), OWN_PLAYBOOKS.resolve()}
    problems = [
        Problem(
            str(file),
            key,
            f"edgeprov does not read this file. Move it to {inventory_folder / kind}/.",
        )
        for folder in sorted(others)
        for kind in ("group_vars", "host_vars")
        if (folder / kind).resolve() != (inventory_folder / kind).resolve()
        for file, key in _our_variables(folder / kind, loader)
    ]
    if problems:
        raise InvalidLabError(problems)


def _our_variables(folder: Path, loader: DataLoader) -> Iterator[tuple[Path, str]]:
    for file in sorted(folder.rglob("[!.]*")):
        if file.is_file() and file.suffix in ("", ".yml", ".yaml", ".json"):
            # The file may be another project's vault, or its data.
            with contextlib.suppress(AnsibleError, OversizedError):
                content = loader.load_from_file(str(file))
                keys = content if isinstance(content, dict) else ()
                yield from ((file, str(key)) for key in keys if is_ours(str(key)))


def refuse_edited_playbook(inventory_folder: Path) -> None:
    """Refuse a playbooks/provision.yml of `edgeprov init` to which something has been added."""
    file = lockfile.path_for(inventory_folder).with_name("playbooks") / "provision.yml"
    try:
        # This loader reads any tag as plain text.
        plays = yaml.load(documents.read_yaml(file), yaml.BaseLoader)
    except (FileNotFoundError, NotADirectoryError, yaml.YAMLError):
        return
    plays = [play for play in plays if isinstance(play, dict)] if isinstance(plays, list) else []
    if not any(play.get(key) == "edgeprov.lab.provision" for play in plays for key in _IMPORT_KEYS):
        return
    if len(plays) > 1 or plays[0].keys() - {"name", *_IMPORT_KEYS}:
        cause = (
            "`edgeprov provision` does not run this file, so it would skip what you added. Run the "
            "file with ansible-playbook, or give it another name, such as site.yml."
        )
        raise InvalidLabError([Problem(str(file), "", cause)])
