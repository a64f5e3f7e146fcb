"""What edgeprov relies on in Ansible's private parts. docs/architecture.md gives the reasons.

After an upgrade of ansible-core, a failure here names the part that has changed.
"""

import ast
import re

import pytest
from ansible._internal._datatag._tags import Origin
from ansible.errors import AnsibleError
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.vault import VaultSecret
from ansible.playbook.play import Play
from ansible.playbook.play_context import PlayContext
from ansible.playbook.task import Task
from ansible.plugins.action import ActionBase
from ansible.plugins.loader import connection_loader
from ansible.release import __version__ as ansible_version
from ansible.template import Templar, trust_as_template
from ansible.vars.hostvars import HostVars
from ansible.vars.manager import VariableManager

from edgeprov.ansible_api import inventory, relay, ssh_options, vault
from edgeprov.ansible_api.connection import TaskConnection
from edgeprov.ansible_api.loader import Loader
from edgeprov.transport.adb import AdbDevice
from edgeprov.transport.shell import NO_EXTRA
from edgeprov.util import masking
from edgeprov.util.documents import Budget, OversizedError
from edgeprov.util.streams import Stream
from support import vaults
from support.lab import REPOSITORY, board_of

CONTRACTS = set()


def contract(*names):
    """Record the private names whose behaviour a test checks."""
    CONTRACTS.update(names)
    return lambda test: test


class Action(ActionBase):
    def run(self, tmp=None, task_vars=None):
        return super().run(tmp, task_vars)


@pytest.fixture(autouse=True)
def _own_state(tmp_path, monkeypatch):
    inventory._set_up_ansible()
    monkeypatch.setenv("EDGEPROV_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(masking, "_secrets", set())
    monkeypatch.setattr(masking, "_words", set())
    yield
    masking._longest_first.cache_clear()


@pytest.fixture
def loader():
    loader = Loader()
    loader.set_vault_secrets([("default", VaultSecret(vaults.PASSWORD.encode()))])
    return loader


@pytest.fixture
def ssh(tmp_path):
    """Ansible's ssh connection, with a program that runs the command here in place of ssh."""
    program = tmp_path / "ssh"
    program.write_text('#!/bin/sh\nfor last; do [ "$last" != -G ] || exit; done\nsh -c "$last"\n')
    program.chmod(0o755)
    connection = connection_loader.get("ssh", PlayContext())
    connection.set_options(
        var_options={
            "ansible_host": "board.invalid",
            "ansible_port": 2222,
            "ansible_ssh_executable": str(program),
            "ansible_control_path_dir": str(tmp_path),
        }
    )
    return connection


def action_on(connection, loader, task=None):
    return Action(task or Task(), connection, PlayContext(), loader, Templar(loader))


def trace_of(template, loader, variables):
    trace = vault.Trace(of_the_host=(), budget=Budget("test"))
    with vault.tracing(trace):
        Templar(loader, variables).template(trust_as_template(template))
    return trace


@contract("Origin")
def test_a_value_knows_its_place_in_yaml_and_its_line_in_ini(tmp_path, loader):
    (tmp_path / "a.yml").write_text("all:\n  hosts:\n    one: {mask: 010, flag: true}\n")
    (tmp_path / "b.ini").write_text("[boards]\none width=0x10\n")
    variables = loader.read_inventory(tmp_path).get_host("one").vars

    def place(value):
        origin = Origin.get_tag(value)
        return origin.path, origin.line_num, origin.col_num

    assert place(variables["mask"]) == (str(tmp_path / "a.yml"), 3, 17)
    assert place(variables["width"]) == (str(tmp_path / "b.ini"), 2, None)
    assert place(next(key for key in variables if key == "flag"))[1] == 3
    rendered = Templar(loader, variables).template(trust_as_template("{{ mask }}"))
    assert place(rendered) == place(variables["mask"])


@contract("TemplateEngine", "TemplateEngine.template")
def test_the_engine_evaluates_each_variable_that_a_template_reads(tmp_path, loader):
    file = tmp_path / "vault.yml"
    file.write_text(vaults.encrypted("inner: {token: from-a-whole-file}\n"))
    variables = {
        **loader.load_from_file(str(file)),
        "outer": trust_as_template("{{ inner.token }}"),
    }
    trace = trace_of("x-{{ outer }}", loader, variables)
    assert {"from-a-whole-file", "x-from-a-whole-file"} <= trace.secrets.keys()


@contract("TemplateContext", "VaultLib.decrypt")
def test_a_lookup_decrypts_within_the_context_of_a_template(tmp_path, loader):
    file = tmp_path / "token"
    file.write_text(vaults.encrypted("read-by-a-lookup"))
    assert masking.mask(loader.get_text_file_contents(str(file))) == "read-by-a-lookup"
    trace = trace_of("{{ lookup('file', path) }}", loader, {"path": str(file)})
    assert trace.decrypted == {"read-by-a-lookup"}


@contract("DataLoader.load_from_file")
def test_another_hosts_vault_is_loaded_as_a_file_of_variables(tmp_path, loader):
    """Otherwise the file's whole text would count as one secret."""
    (tmp_path / "hosts.ini").write_text("other\n")
    (tmp_path / "host_vars").mkdir()
    (tmp_path / "host_vars/other.yml").write_text(vaults.encrypted("token: of-the-other-host\n"))
    manager = loader.read_inventory(tmp_path / "hosts.ini")
    hostvars = HostVars(manager, VariableManager(loader, manager), loader)
    trace = trace_of("{{ hostvars.other.token }}", loader, {"hostvars": hostvars})
    assert "of-the-other-host" in trace.secrets
    assert trace.decrypted == set()


@contract("_secret_masker", "_secrets")
def test_ansibles_own_secrets_can_be_listed():
    if [int(part) for part in ansible_version.split(".")[:2]] < [2, 22]:
        assert relay._secret_masker is None
        return
    from ansible.module_utils.secrets import register_secret

    register_secret("known-to-ansible-alone")
    relay.adopt_ansibles_secrets()
    assert masking.mask("known-to-ansible-alone") == masking.MASK


@contract("_get_file_contents")
def test_the_ini_plugin_reads_its_file_through_the_loader(tmp_path, loader, monkeypatch):
    monkeypatch.setattr("edgeprov.util.limits.HOSTS", 2)
    file = tmp_path / "hosts.ini"
    file.write_text("board-[1:3] this line is never parsed\n")
    with pytest.raises(OversizedError, match="more than 2 hosts"):
        loader.read_inventory(file)


@contract("_build_command")
def test_the_ssh_plugin_gives_its_command_without_a_host(ssh, tmp_path):
    program, *words = ssh_options.ssh_command(ssh)
    assert program == str(tmp_path / "ssh")
    assert "Port=2222" in words
    assert "board.invalid" not in words
    assert ssh.control_path.startswith("%(directory)s/")


@contract("_connection", "_low_level_execute_command", "_send_initial_data")
def test_a_stream_replaces_the_input_and_any_bytes_come_back(ssh, loader):
    chunks = [b"\xff\0\r\n", bytes(range(256)) * 4]
    stream = Stream(sum(map(len, chunks)), lambda: iter(chunks))
    connection = TaskConnection(action_on(ssh, loader), board_of(), "inventory", lambda: "")
    status, stdout, _ = connection.shell.execute("cat; exit 3", stream, False, NO_EXTRA)
    assert (status, stdout) == (3, b"".join(chunks))
    assert "_send_initial_data" not in vars(ssh)


@contract("_task", "_loader", "_supports_check_mode")
def test_an_action_has_its_task_and_may_refuse_check_mode(ssh, loader):
    task = Task()
    task.check_mode = True
    action = action_on(ssh, loader, task)
    assert (action._task, action._loader) == (task, loader)
    assert action.run() == {}
    action._supports_check_mode = False
    with pytest.raises(AnsibleError, match="does not support check mode"):
        action.run()


@contract("_inventory", "_hosts", "_hosts_all")
def test_a_task_can_ask_for_the_variables_of_another_host(tmp_path, loader):
    (tmp_path / "hosts.ini").write_text("one\ntwo own=2\n")
    manager = VariableManager(loader, loader.read_inventory(tmp_path / "hosts.ini"))
    play = Play.load({"hosts": "all", "vars": {"of_the_play": 1}}, manager, loader)
    host = manager._inventory.get_host("two")
    variables = manager.get_vars(play, host, _hosts=["two"], _hosts_all=["two"])
    assert (variables["own"], variables["of_the_play"]) == (2, 1)
    assert variables["ansible_play_hosts_all"] == variables["ansible_play_batch"] == ["two"]


@contract("_connect", "_connected")
def test_a_connection_plugin_is_connected_until_it_says_otherwise(monkeypatch):
    connections = []
    monkeypatch.setattr(AdbDevice, "connect", lambda device: connections.append(device.serial))
    monkeypatch.setattr(AdbDevice, "shell", lambda *arguments: (0, b"", b""))
    adb = connection_loader.get("edgeprov.lab.adb", PlayContext())
    adb.set_options(var_options={"ansible_host": "phone"})
    adb.exec_command("true")
    adb.exec_command("true")
    assert connections == ["phone"]
    adb.close()
    adb.exec_command("true")
    assert connections == ["phone", "phone"]


def private_names(source, of_base_classes):
    """Yield the names that a module takes from Ansible's private parts, or replaces in Ansible."""
    nodes = list(ast.walk(ast.parse(source)))
    imported = set()
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("ansible."):
            names = [alias.name for alias in node.names]
            imported.update(names)
            yield from (name for name in names if "._" in f"{node.module}.{name}")
    subclasses = (
        node
        for node in nodes
        if isinstance(node, ast.ClassDef)
        and any(re.search("Base|Action|Loader", ast.unparse(base)) for base in node.bases)
    )
    for subclass in subclasses:
        yield from of_base_classes.intersection(re.findall(r"\w+", ast.unparse(subclass)))
    for node in nodes:
        match node:
            case ast.Attribute(ast.Name(owner), name, ast.Store()) if owner in imported:
                yield f"{owner}.{name}"
            case ast.Attribute(ast.Name("self" | "os")):
                pass
            case ast.Attribute(attr=name) | ast.keyword(arg=str(name)) if is_private(name):
                yield name


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def test_each_private_use_has_a_contract(ssh, loader):
    instances = (
        action_on(ssh, loader),
        DataLoader(),
        connection_loader.get("local", PlayContext()),
    )
    of_base_classes = {name for each in instances for name in dir(each) if is_private(name)}
    files = [*REPOSITORY.glob("edgeprov/ansible_api/*.py"), *REPOSITORY.glob("plugins/*/*.py")]
    used = {name for file in files for name in private_names(file.read_text(), of_base_classes)}
    assert used - {"_input", "_output"} == CONTRACTS  # Those two are ansible-runner's arguments.
