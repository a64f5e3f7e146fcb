"""Addresses as users type them, and inventories that keep all that their users wrote."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from edgeprov.enroll import inventory_edit
from edgeprov.enroll.addresses import Address, parse
from edgeprov.util.errors import EdgeprovError, InputError
from support.lab import REPOSITORY

NEW = {"ansible_host": "10.0.0.5", "ansible_port": 2222}
LAYOUTS = [
    "",
    "---\n# Only a comment.",
    "boards:\n",
    "boards:\n    vars: {a: 1}\n",
    "other:\n  hosts:\n    x:\n",
    "all:\n  children:\n    boards:\n      hosts:\n        old:\n"
    "          text: |\n            # kept\n            x\n\n    # Of the next.\n    other:\n",
    "\ufeffboards:\r\n  hosts:\r\n    old: {a: 1}  # 旧的\r\n",
    (REPOSITORY / "inventory/hosts.yml").read_text(),
]


def is_subsequence(lines, others):
    rest = iter(others)
    return all(line in rest for line in lines)


def hosts_of(file):
    groups = yaml.safe_load(file.read_bytes())
    return groups.get("all", {}).get("children", groups)["boards"]["hosts"]


@pytest.mark.parametrize("text", LAYOUTS)
def test_a_host_is_added_and_every_line_stays(tmp_path, text):
    (file := tmp_path / "hosts.yml").write_bytes(text.encode())
    inventory_edit.add(file, "01", NEW)
    inventory_edit.add(file, "01", {"more": "on"})
    after = file.read_bytes().decode()
    assert hosts_of(file)["01"] == NEW | {"more": "on"}
    assert is_subsequence(text.splitlines(), after.splitlines())
    assert after.count("\r\n") in (0, after.count("\n"))


@given(st.text(st.characters(exclude_categories=["C", "Z"]) | st.just(" ")))
def test_a_value_stays_the_text_that_it_was(tmp_path_factory, value):
    file = tmp_path_factory.mktemp("lab") / "hosts.yml"
    inventory_edit.add(file, "one", {"value": value})
    assert hosts_of(file) == {"one": {"value": value}}


@pytest.mark.parametrize("text", ["boards: {hosts: {old: {}}}\n", "plugin: nmap\n"])
def test_a_file_that_cannot_be_edited_is_left_alone(tmp_path, text):
    (file := tmp_path / "hosts.yml").write_text(text)
    with pytest.raises(EdgeprovError, match=r"(?s)Add this yourself:.*ansible_port: 2222"):
        inventory_edit.add(file, "new", NEW)
    assert file.read_text() == text


def test_an_ini_inventory_gets_a_line_that_ansible_reads(cold_lab):
    cold_lab.inventory.unlink()
    (file := cold_lab.folder / "inventory/lab.ini").write_text("[boards]\n; Ours.\n[boards:vars]")
    assert inventory_edit.file_for_new_hosts(file.parent) == file
    inventory_edit.add(file, "new", {"edgeprov_board": "rk3288"})
    inventory_edit.add(file, "new", {"edgeprov_host_key": "ssh-ed25519 AAAA+/b="})
    assert cold_lab.edgeprov("validate", "--json").board["profile"] == "rk3288"


def test_addresses():
    assert parse("a, rock@10.0.0.5:2222 b=[fe80::1%eth0]:22 a") == [
        Address("a"),
        Address("10.0.0.5", 2222, "rock"),
        Address("fe80::1%eth0", 22, None, "b"),
    ]


@pytest.mark.parametrize("text", ["", "fe80::1", "a:0", "a:70000", "-oProxy", "{{x}}", "@absent"])
def test_what_is_no_address(text):
    with pytest.raises(InputError):
        parse(text)


def test_yaml_is_known_by_its_content(tmp_path):
    (file := tmp_path / "hosts").write_text("boards:\n  hosts:\n    old: {a: 1}\n")
    inventory_edit.add(file, "new", NEW)
    assert hosts_of(file) == {"old": {"a": 1}, "new": NEW}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (
            "hosts.json",
            '{\n "boards": {\n  "hosts": {"old": {}}\n }\n}\n',
            "not listed one on each",
        ),
        ("hosts", "#!/bin/sh\necho '{}'\n", "it is a script"),
        ("hosts.ini", "$ANSIBLE_VAULT;1.1;AES256\n3132\n", "it is encrypted"),
        ("hosts.toml", "[boards.hosts.old]\na = 1\n", "Ansible could not read it"),
        (
            "hosts.yml",
            "boards:\n  hosts:\n    old:\nother: {hosts: {x: \n",
            "Ansible could not read",
        ),
    ],
)
def test_no_kind_of_inventory_is_corrupted(tmp_path, name, text, cause):
    (file := tmp_path / name).write_text(text)
    with pytest.raises(EdgeprovError, match=f"(?s){cause}.*new ansible_host=10.0.0.5"):
        inventory_edit.add(file, "new", NEW)
    assert (file.read_text(), list(tmp_path.iterdir())) == (text, [file])
