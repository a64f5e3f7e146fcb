"""The `init` command."""

import os
import shlex
from pathlib import Path

from edgeprov.config.schema import FILE_NAME, schema_text
from edgeprov.util.errors import InputError

_STARTER = Path(__file__).parent.parent / "starter"
_PLAYBOOK = """\
---
# For ansible-playbook and AWX. `edgeprov provision` does not run this file.
# Put plays of your own in another file, such as site.yml, and import this one there.
- name: Provision boards
  ansible.builtin.import_playbook: edgeprov.lab.provision
"""


def main(folder: Path, *, dry_run: bool) -> None:
    names = ("ansible.cfg", "inventory/hosts.yml", "inventory/group_vars/boards.yml")
    files = {folder / name: (_STARTER / name).read_text() for name in names}
    files |= {folder / "playbooks/provision.yml": _PLAYBOOK, folder / FILE_NAME: schema_text()}
    for parent in sorted({parent for path in files for parent in path.parents}):
        if os.path.lexists(parent) and not parent.is_dir():
            raise InputError(f"Nothing was written, because {parent} exists and is not a folder.")
    if taken := [str(path) for path in files if os.path.lexists(path)]:
        raise InputError(f"Nothing was written, because these files exist: {', '.join(taken)}")
    for path, text in files.items():
        print(f"{'Would write' if dry_run else 'Writing'} {path}")
        if not dry_run:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    print(f"Next: cd {shlex.quote(str(folder))} && edgeprov provision")
