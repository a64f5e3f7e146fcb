"""Two boards with one address, and two names for one board."""

import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.lab import VIRTUAL, snapshot

BARE = VIRTUAL | {"edgeprov_engines": []}
REFUSAL = "is the same running machine as"


@pytest.fixture
def sockets():
    """A folder with a short path, as sockets need. Its connections are closed afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)
        for socket in filter(Path.is_socket, list(Path(folder).rglob("*"))):
            subprocess.run(["ssh", "-S", socket, "-O", "exit", "board"], capture_output=True)


@pytest.fixture
def lab(cold_lab, sockets):
    cold_lab.env["ANSIBLE_SSH_CONTROL_PATH_DIR"] = str(sockets)
    yield cold_lab
    cold_lab.remove_boards()


def key_of(virtual):
    return (virtual.folder / "known_hosts").read_text().split(maxsplit=1)[1].strip()


def site(virtual, *arguments, **variables):
    """A host whose address is that of every other site. Its ProxyCommand is its route."""
    return BARE | {
        "ansible_host": "127.0.0.1",
        "ansible_ssh_common_args": shlex.join(["-F", f"{virtual.folder}/ssh_config", *arguments]),
        "edgeprov_host_key": key_of(virtual),
        **variables,
    }


def is_provisioned(virtual):
    return (virtual.root / "opt/edgeprov/current").is_symlink()


def errors(run):
    return {board["name"]: board["error"] for board in run.report["boards"]}


@pytest.mark.parametrize("own_socket", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_two_sites_with_one_address_stay_apart(lab, sockets, own_socket):
    arguments = ["-o", f"ControlPath={sockets}/%h"] if own_socket else []
    a, b = lab.virtual("a"), lab.virtual("b")
    (lab.folder / "hook.yml").write_text("- raw: echo {{ inventory_hostname }} >>hook\n")
    hook = {"edgeprov_before_deploy": "../hook.yml"}
    lab.write_hosts({"a": site(a, *arguments, **hook), "b": site(b, *arguments, **hook)})
    for virtual in (a, b):  # Now only the inventory knows the keys.
        shutil.move(virtual.folder / "known_hosts", virtual.folder / "key_of_the_host")

    assert lab.provision("--board", "a").status == 0
    assert lab.playbook().status == 0
    assert (is_provisioned(a), is_provisioned(b)) == (True, True)
    assert [(each.root / "home/edgeprov/hook").read_text() for each in (a, b)] == ["a\n", "b\n"]
    assert len(list(filter(Path.is_socket, sockets.iterdir()))) == 2, "each board shares one"

    shell = lab.run("edgeprov", "shell", "--board", "b", stdin="uname -n\n")
    assert shell.stdout.split()[-1] == "b"
    assert lab.edgeprov("remove", "--board", "b").status == 0
    assert (is_provisioned(a), is_provisioned(b)) == (True, False)
    boards = lab.edgeprov("status", "--json").report["boards"]
    assert [bool(board["drift"]) for board in boards] == [False, True]


def test_an_open_connection_does_not_excuse_a_wrong_key(lab):
    a, b = lab.virtual("a"), lab.virtual("b")
    lab.write_hosts({"a": site(a)})
    assert lab.provision().status == 0
    lab.write_hosts({"a": site(a, edgeprov_host_key=key_of(b))})
    run = lab.provision()
    assert (run.status, run.board["status"]) == (1, "unreachable")
    assert "is not the pinned one" in run.board["error"]


@pytest.mark.parametrize("place", ["-o", "-S", "ssh_args", "control_path", "ssh_config"])
def test_a_users_own_socket_joins_no_boards(lab, sockets, place):
    """These boards have no pinned key, so only their routes differ."""
    socket, hosts = sockets / "everybody", {}
    arguments = {"-o": ["-o", f"ControlPath={socket}"], "-S": ["-S", str(socket)]}.get(place, [])
    sharing = {"ControlMaster": "auto", "ControlPersist": "60s", "ControlPath": socket}
    settings = {
        "ssh_args": "ssh_args = " + " ".join(f"-o {key}={it}" for key, it in sharing.items()),
        "control_path": f"control_path = {socket}",
        "ssh_config": "ssh_args =",
    }
    (lab.folder / "ansible.cfg").write_text(f"[ssh_connection]\n{settings.get(place, '')}\n")
    for name in "ab":
        virtual = lab.virtual(name)
        hosts[name] = site(virtual, *arguments)
        del hosts[name]["edgeprov_host_key"]
        if place == "ssh_config":
            with (virtual.folder / "ssh_config").open("a") as config:
                config.writelines(f"{key} {value}\n" for key, value in sharing.items())
    lab.write_hosts(hosts)
    for name in "ab":
        shell = lab.run("edgeprov", "shell", "--board", name, stdin="uname -n\n")
        assert shell.stdout.split()[-1] == name
    assert len(list(filter(Path.is_socket, sockets.iterdir()))) == 2


def test_two_names_for_one_machine_are_refused_before_any_change(lab):
    one = lab.virtual("one")
    first, second = site(one), site(one, ansible_host="its-other-address")
    lab.write_hosts({"first": first, "second": second, "other": BARE})
    before = snapshot(one.root)
    found = errors(lab.provision())
    assert found["first"].startswith(f"first {REFUSAL} second, ")
    assert found["second"].startswith(f"second {REFUSAL} first, ")
    assert (found["other"], snapshot(one.root)) == (None, before)

    assert lab.provision("--board", "first").status == 0
    before = snapshot(one.root)
    run = lab.run("ansible-playbook", "-i", "inventory", "edgeprov.lab.remove", "-l", "!other")
    assert (run.status, REFUSAL in run.stdout, snapshot(one.root)) == (2, True, before)


@pytest.mark.parametrize(
    "governor", [pytest.param("performance", marks=pytest.mark.slow), "powersave"]
)
def test_a_board_that_needs_no_playbook_is_compared_too(lab, governor):
    one = lab.virtual("one")
    lab.write_hosts({"first": site(one), "second": site(one)})
    assert [lab.provision("--board", name).status for name in ("first", "second")] == [0, 0]
    lab.write_hosts({"first": site(one), "second": site(one, edgeprov_gpu_governor=governor)})
    before = snapshot(one.root)
    assert errors(lab.provision())["second"].startswith(f"second {REFUSAL} first, ")
    assert snapshot(one.root) == before


def test_the_boards_of_different_workers_are_compared(lab):
    one = lab.virtual("one")
    lab.write_hosts({"near": site(one), "far": site(one, edgeprov_worker="env")})
    assert [REFUSAL in error for error in errors(lab.provision()).values()] == [True, True]
    assert not is_provisioned(one)


def test_clones_that_even_share_a_kernel_are_two_boards(lab):
    a, b = lab.virtual("a"), lab.virtual("b")
    (a.root / "etc/machine-id").write_text("0123456789abcdef0123456789abcdef\n")
    for name in ("etc/machine-id", "etc/dropbear/host_key", "proc/sys/kernel/random/boot_id"):
        shutil.copy(a.root / name, b.root / name)
    lab.write_hosts({"a": site(a), "b": site(b, edgeprov_host_key=key_of(a))})
    assert errors(lab.provision()) == {"a": None, "b": None}
    assert (is_provisioned(a), is_provisioned(b)) == (True, True)
