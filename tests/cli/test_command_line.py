"""The commands that need no build, with Ansible's real loader."""

import re
import subprocess

import pexpect
import pytest

from support.lab import REPOSITORY, SCRIPTS, VIRTUAL

FAULTY = """\
boards:
  vars:
    edgeprov_acl_version: 24.10
  hosts:
    one:
      edgeprov_board: rk3399
      edgeprov_virtual: true
      edgeprov_gpu_govenor: performance
      edgeprov_prefix: "{{ nowhere }}"
    two:
      edgeprov_board: rk3288
      edgeprov_acl_arch: arm64-v8a
      ansible_ssh_common_args: -o ProxyCommand=false
"""


@pytest.mark.parametrize("way", ["validate", "provision", "playbook"])
def test_every_error_is_reported_before_any_connection(cold_lab, way):
    cold_lab.inventory.write_text(FAULTY)
    run = cold_lab.playbook() if way == "playbook" else cold_lab.edgeprov(way)
    output = run.stdout + run.stderr
    assert run.status == 2
    assert "The lab has 4 problems" in output
    assert "hosts.yml:3: hosts one, two: edgeprov_acl_version: The value was read as 24.1" in output
    assert "hosts.yml:8: host one: edgeprov_gpu_govenor: There is no such variable" in output
    assert "hosts.yml:9: host one: edgeprov_prefix: 'nowhere' is undefined" in output
    assert "hosts.yml:12: host two: edgeprov_acl_arch: For an armhf board" in output
    assert not cold_lab.cache.root.exists()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("hosts.ini", "\ufeff[boards]\none edgeprov_board=rk3399\n", "byte-order mark"),
        ("hosts.yml", "boards:\n\thosts:\n", "hosts.yml:2:1: YAML parsing failed: Tabs"),
        ("hosts.YML", "boards:\n  hosts: {one: {}}\n", "an ending in lower case"),
        ("hosts.yml", "all:\n  hosts:\n    one:\n", "has no hosts in the group 'boards'"),
        ("hosts.ini", "[lab]\none edgeprov_board=rk3399\n", "not in the group 'boards'"),
        ("hosts.ini", "[boards]\none\n", "host one: edgeprov_board: This is required"),
        (
            "hosts.ini",
            "[boards]\none edgeprov_board=rk3399 edgeprov_virtual=true ansible_connection=local\n",
            "A virtual board needs ssh",
        ),
    ],
)
def test_an_unusable_inventory_is_never_an_empty_run(cold_lab, name, content, cause):
    cold_lab.inventory.unlink()
    cold_lab.inventory.with_name(name).write_text(content)
    run = cold_lab.provision()
    assert run.status == 2
    assert cause in run.report["error"]


def test_ini_and_windows_files_give_the_same_plan(cold_lab):
    def plan(*flags):
        run = cold_lab.edgeprov("plan", "--offline", "--json", *flags)
        assert run.status == 0, run.stderr
        return run.report

    cold_lab.write(edgeprov_acl_version="20.10", edgeprov_acl_asserts=True)
    clean = plan()
    cold_lab.inventory.write_text("\ufeff" + cold_lab.inventory.read_text(), newline="\r\n")
    assert plan() == clean
    (cold_lab.folder / "lab.ini").write_text(
        "[boards]\n\nboard edgeprov_board=RK3399 edgeprov_virtual=true edgeprov_acl_asserts=yes "
        "edgeprov_smoke_runs=2 edgeprov_acl_version=\"'20.10'\"\n",
        newline="\r\n",
    )
    assert plan("--inventory", "lab.ini") == clean


def test_plan_works_with_the_board_switched_off_and_says_what_it_assumed(cold_lab):
    off = {"edgeprov_board": "rk3288", "ansible_ssh_common_args": "-o ProxyCommand=false"}
    cold_lab.write_hosts({"off": off, "board": VIRTUAL})
    run = cold_lab.edgeprov("plan", "--limit", "!board")
    assert run.status == 0
    assert "The board was not probed. The plan assumes a bare armhf board" in run.stdout
    assert "arch=armv7a build=cross_compile" in run.stdout
    assert "acl has evidence level 'documented'" in run.stdout
    assert "virtual" not in run.stdout


def test_vault_values_are_read_with_a_typed_password(cold_lab):
    (cold_lab.folder / "password").write_text("open sesame")
    vault = cold_lab.folder / "inventory/group_vars/boards.yml"
    vault.parent.mkdir()
    vault.write_text("edgeprov_acl_asserts: true\n")
    cold_lab.run("ansible-vault", "encrypt", "--vault-password-file", "password", vault)
    locked = cold_lab.edgeprov("validate")
    assert locked.status == 2
    assert "--ask-vault-pass" in locked.stderr

    program, flags = str(SCRIPTS / "edgeprov"), ["plan", "--ask-vault-pass"]
    terminal = pexpect.spawn(program, flags, cwd=cold_lab.folder, env=cold_lab.env, timeout=120)
    terminal.expect("Vault password: ")
    terminal.sendline("open sesame")
    assert b" asserts=1 " in terminal.read()
    assert terminal.wait() == 0


def test_a_vaulted_password_that_occurs_in_a_hosts_name(cold_lab):
    """Newer Ansible masks it in every event."""
    off = {"edgeprov_board": "generic", "ansible_ssh_common_args": "-o ProxyCommand=false"}
    cold_lab.write_hosts({"rock-01": VIRTUAL, "rock-02": off})
    (cold_lab.folder / "password").write_text("open sesame")
    cold_lab.env["ANSIBLE_VAULT_PASSWORD_FILE"] = "password"
    (vault := cold_lab.folder / "inventory/group_vars/boards.yml").parent.mkdir()
    vault.write_text("ansible_become_password: rock\nanother_password: ansible\n")
    cold_lab.run("ansible-vault", "encrypt", vault)
    boards = cold_lab.edgeprov("plan", "--json").report["boards"]
    assert [(b["name"], b["status"]) for b in boards] == [
        ("rock-01", "ok"),
        ("rock-02", "unreachable"),
    ]
    assert "write /etc/profile.d/edgeprov.sh" in boards[0]["changes"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["provision", "--bord", "x"],
        ["provison"],
        ["init"],
        ["provision", "--board", "nope"],
        ["provision", "--limit", "nope"],
        ["provision", "--tags", "nope"],
        ["provision", "--inventory", "nope"],
    ],
)
def test_a_bad_command_line_exits_2(cold_lab, arguments):
    run = cold_lab.edgeprov(*arguments)
    assert run.status == 2
    assert run.stderr


@pytest.mark.parametrize("task", ["init", "bundle"])
def test_a_flag_is_never_taken_for_a_files_name(cold_lab, task):
    assert f"Usage: edgeprov {task} " in cold_lab.edgeprov(task, "--help").stdout
    assert cold_lab.edgeprov(task, "--force").status == 2
    assert not list(cold_lab.folder.glob("-*"))


def test_too_many_boards_are_refused(cold_lab):
    cold_lab.write_hosts({"board[0:2000]": {"edgeprov_board": "rk3399", "edgeprov_virtual": True}})
    run = cold_lab.provision("--check")
    assert (run.status, "has 2001 boards, and the limit is 2000" in run.stderr) == (2, True)


def test_init_writes_a_valid_lab_and_never_overwrites(cold_lab):
    hosts = cold_lab.folder / "new/inventory/hosts.yml"
    assert cold_lab.edgeprov("--dry", "init", "new").status == 0
    assert not hosts.parent.exists()
    assert cold_lab.edgeprov("init", "new").status == 0
    run = cold_lab.edgeprov("validate", "--inventory", hosts.parent, "--json")
    assert (run.board["name"], run.board["virtual"]) == ("virtual-rk3399", True)
    hosts.write_text("mine")
    assert cold_lab.edgeprov("init", "new").status == 2
    assert hosts.read_text() == "mine"


def test_invoke_lists_the_profiles():
    listed = subprocess.check_output([SCRIPTS / "invoke", "boards"], cwd=REPOSITORY, text=True)
    names = [line.split()[0] for line in listed.splitlines()[2:]]
    assert names == sorted(file.stem for file in (REPOSITORY / "edgeprov/profiles").iterdir())


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["remove", "--limit", "all", "--ask-become-pass"], "No password was given"),
        (["tune", "--inputs", "samples"], "There is no folder samples"),
    ],
)
def test_an_input_that_never_comes_is_named(cold_lab, words, cause):
    command = [SCRIPTS / "edgeprov", *words]
    options = {"cwd": cold_lab.folder, "env": cold_lab.env, "start_new_session": True}
    run = subprocess.run(command, input="", capture_output=True, text=True, **options)
    assert (run.returncode, cause in run.stderr) == (2, True), run.stderr


def test_a_plan_for_a_real_rk3399_has_its_three_engines(cold_lab):
    host = {"ansible_host": "127.0.0.1", "ansible_ssh_common_args": "-o ProxyCommand=false"}
    cold_lab.write_hosts({"bench": host | {"edgeprov_board": "rk3399"}})
    run = cold_lab.edgeprov("plan", "--board", "rk3399")
    assert run.status == 0
    for title, command in (
        ("Compute Library 24.11", "scons"),
        ("Compute Library 19.02", "scons"),
        ("Tengine for arm64", "| BUILD_ACL=y"),
        ("Paddle Lite v2.13-rc", "build_linux.sh --arch=armv8 --with_opencl=ON --with_extra=ON"),
        ("resnet18 for Paddle Lite", "--valid_targets=opencl,arm"),
    ):
        recipe = re.search(rf"would build: {title}.*\n((  .*\n)+)", run.stdout)[1]
        assert re.match(r"  on the controller, evidence level '\w+'", recipe)
        assert command in recipe
    assert "tengine has evidence level 'documented'" in run.stdout
