"""A new lab."""

import shlex
from pathlib import Path

from edgeprov.config.schema import FILE_NAME, schema_text
from edgeprov.errors import InputError

_STARTER = Path(__file__).parent.parent / "starter"
_PLAYBOOK = """\
---
- name: Provision boards
  ansible.builtin.import_playbook: edgeprov.lab.provision
"""


def write(folder: Path, dry: bool) -> None:
    names = ("ansible.cfg", "inventory/hosts.yml", "inventory/group_vars/boards.yml")
    files = {folder / name: (_STARTER / name).read_text() for name in names}
    files |= {folder / "playbooks/provision.yml": _PLAYBOOK, folder / FILE_NAME: schema_text()}
    if folder.is_file():
        raise InputError(f"{folder} is a file; name a folder for the lab")
    if taken := [str(path) for path in files if path.exists()]:
        raise InputError(f"nothing was written, since these exist: {', '.join(taken)}")
    for path, text in files.items():
        print(f"{'Would write' if dry else 'Writing'} {path}")
        if not dry:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    print(f"Next: cd {shlex.quote(str(folder))} && edgeprov provision --board rk3399")
