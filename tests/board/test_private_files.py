"""With a real sudo and several users: who can read a secret, and who can write an app's data."""

import os
import subprocess

import pytest

from edgeprov.virtual.board import USER_ID
from edgeprov.virtual.hardware import write_tree
from support import systems

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="a real sudo needs several user ids")

CHECK = """test "$TOKEN" = MARK-vault && grep -q MARK-file .env && echo >logs/a \
&& echo >"$EDGEPROV_DATA/rows" # MARK-command"""


def files_with_a_mark(root, user):
    """Search the board's files as that user. The folders above the board are closed to it."""
    grep = ["grep", "-rlsE", "MARK-[a-z]+", "opt", "etc", "tmp", "home"]
    command = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups", *grep]
    return subprocess.run(command, cwd=root, capture_output=True, text=True).stdout.split()


def test_only_root_and_the_login_user_can_read_a_secret(cold_lab):
    lab = cold_lab
    host = systems.with_sudo(lab.virtual()) | {"ansible_become_password": systems.SUDO_PASSWORD}
    files = {
        "password": "open sesame",
        "ansible.cfg": "[defaults]\nvault_password_file = password\n",
        "inventory/group_vars/boards.yml": "vault_token: MARK-vault\n",
        "app/.env": "KEY=MARK-file\n",
    }
    write_tree(lab.folder, files, {})
    (lab.folder / "app/.env").chmod(0o600)
    (lab.folder / "app/logs").mkdir()
    assert lab.run("ansible-vault", "encrypt", "inventory/group_vars/boards.yml").status == 0
    lab.write(
        **host,
        edgeprov_engines=[],
        edgeprov_env={"TOKEN": "{{ vault_token }}", "SITE": "lab"},
        edgeprov_apps={"demo": {"files": "../app", "check": CHECK}},
    )
    run = lab.provision()
    assert run.status == 0, run.stdout
    assert lab.edgeprov("status").status == 0
    assert len(files_with_a_mark(lab.root, USER_ID)) == 4
    assert files_with_a_mark(lab.root, 65534) == []
    ssh_args = host["ansible_ssh_common_args"]
    assert lab.ssh("sh -lc 'echo $SITE $TOKEN'", ssh_args=ssh_args) == "lab MARK-vault\n"

    # Another login user has provisioned the board.
    prefix = lab.root / "opt/edgeprov"
    subprocess.run(["chown", "-Rh", f"--from={USER_ID}", "2000", prefix], check=True)
    assert "has private files of another login user" in lab.edgeprov("status").stdout
    (lab.folder / "site.sh").write_text('#!/bin/sh\necho "$SITE ${TOKEN-none}"\n')
    assert "lab none" in lab.edgeprov("run", "site.sh").stdout
    run = lab.provision()
    assert run.status == 0, run.stdout
    assert (prefix / "data/demo/rows").stat().st_uid == USER_ID
    assert files_with_a_mark(lab.root, 2000) == []
