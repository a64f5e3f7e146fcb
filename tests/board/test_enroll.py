"""First contact, with real SSH servers on loopback ports."""

import contextlib
import os
import socket
import subprocess
import threading

import pexpect
import pytest
import yaml

from edgeprov.virtual.board import USER
from edgeprov.virtual.hardware import write_tree
from support import systems
from support.lab import SCRIPTS

PASSWORD, NEW_PASSWORD = systems.SUDO_PASSWORD, "another 'one' $HOME"
INVENTORY = """\
# Our lab.
boards:
  hosts:
    # Nothing yet.

  vars:  # For all of them.
    edgeprov_virtual: true
    ansible_ssh_common_args: -o ControlPath=none
"""


@pytest.fixture
def listen():
    """Gives the port on which a server in inetd mode then answers."""
    with contextlib.ExitStack() as stack:

        def serve(listener, command):
            with contextlib.suppress(OSError):
                while True:
                    with listener.accept()[0] as link:
                        subprocess.Popen(command, stdin=link, stdout=link)

        def start(command):
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            stack.callback(listener.shutdown, socket.SHUT_RDWR)
            threading.Thread(target=serve, args=(listener, command), daemon=True).start()
            return listener.getsockname()[1]

        yield start


@pytest.fixture
def lab(cold_lab):
    cold_lab.inventory.write_text(INVENTORY)
    subprocess.run(
        ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", cold_lab.folder / "my key"]
    )
    return cold_lab


def from_the_factory(lab, listen, name="board", profile="rk3399"):
    virtual = lab.virtual(name, profile)
    hashed = subprocess.check_output(["openssl", "passwd", "-6", PASSWORD], text=True).strip()
    passwd = virtual.root / "etc/passwd"
    passwd.write_text(passwd.read_text().replace(":x:", f":{hashed}:"))
    keys_of(virtual).write_text("ssh-rsa AAAA the vendor's, with no line end")
    return virtual, listen([word for word in virtual.server_command() if word != "-s"])


def keys_of(virtual):
    return virtual.root / "home" / USER / ".ssh/authorized_keys"


def enroll(lab, addresses, *flags, typed=PASSWORD):
    arguments = ["enroll", addresses, "--user", USER, "--key", "my key.pub", "--json", *flags]
    run = lab.run("edgeprov", *arguments, stdin=f"{typed}\n")
    assert PASSWORD not in run.stdout + run.stderr + lab.inventory.read_text()
    return run


def test_one_password_enrolls_a_list_and_ansible_then_gets_in(lab, listen):
    _, one = from_the_factory(lab, listen, "one")
    second, two = from_the_factory(lab, listen, "two", "rk3588")
    text = f"\ufeff# Bench\r\none=127.0.0.1:{one}\r\n\r\ntwo=127.0.0.1:{two}  # New.\r\n"
    (lab.folder / "list.txt").write_text(text, newline="")
    arguments = ["enroll", "@list.txt", "--user", USER, "--key", "my key"]
    terminal = pexpect.spawn(str(SCRIPTS / "edgeprov"), arguments, cwd=lab.folder, env=lab.env)
    terminal.expect("password: ", timeout=120)
    shown = terminal.before.decode()
    terminal.sendline(PASSWORD)
    terminal.expect(pexpect.EOF, timeout=120)
    assert terminal.wait() == 0, terminal.before
    assert b"word" not in terminal.before
    assert b"two (virtual board)" in terminal.before

    pinned = yaml.safe_load(lab.inventory.read_text())["boards"]["hosts"]["two"][
        "edgeprov_host_key"
    ]
    known = subprocess.check_output(["ssh-keygen", "-lf", second.folder / "known_hosts"], text=True)
    assert f"two has the host key {known.split()[1]}" in shown
    assert pinned in (second.folder / "known_hosts").read_text()
    added = ("    one", "    two", "      ")
    lines = lab.inventory.read_text().splitlines(keepends=True)
    assert "".join(line for line in lines if not line.startswith(added)) == INVENTORY
    boards = lab.provision("--check").report["boards"]
    assert [(b["profile"], b["status"]) for b in boards] == [("rk3399", "ok"), ("rk3588", "ok")]

    before = lab.inventory.read_text(), keys_of(second).read_text()
    again = enroll(lab, f"one, 127.0.0.1:{two}", typed="never read")
    assert [(b["name"], b["virtual"], b["changed"]) for b in again.report["boards"]] == [
        ("one", True, False),
        ("two", True, False),
    ]
    assert (lab.inventory.read_text(), keys_of(second).read_text()) == before
    assert before[1].startswith("ssh-rsa AAAA the vendor's, with no line end\nssh-ed25519 ")


def test_a_reflashed_board_is_refused_with_the_one_command_that_accepts_it(lab, listen):
    virtual, port = from_the_factory(lab, listen)
    assert enroll(lab, f"bench=127.0.0.1:{port}").status == 0
    virtual.new_host_key()
    keys_of(virtual).unlink()
    lab.env["ANSIBLE_HOST_KEY_CHECKING"] = "False"  # A pin holds even so.
    for run in (lab.provision("--check"), enroll(lab, "bench")):
        assert run.status == 1
        assert run.board["error"].endswith("run: edgeprov enroll bench --accept-new-key")
    assert not keys_of(virtual).exists()
    assert enroll(lab, "bench", "--accept-new-key").board["changed"]
    assert lab.provision("--check").board["status"] == "ok"


def test_clones_are_pointed_out_and_failures_hold_nobody_back(lab, listen):
    first, one = from_the_factory(lab, listen, "one")
    clone, two = from_the_factory(lab, listen, "two")
    key = "etc/dropbear/host_key"
    (clone.root / key).write_bytes((first.root / key).read_bytes())
    addresses = [
        f"mute=127.0.0.1:{listen(['true'])}",
        f"stranger=nobody@127.0.0.1:{from_the_factory(lab, listen, 'three')[1]}",
        f"one=127.0.0.1:{one}",
        f"two=127.0.0.1:{two}",
    ]
    assert enroll(lab, ",".join(addresses), "--dry").report["check"]
    assert lab.inventory.read_text() == INVENTORY
    run = enroll(lab, ",".join(addresses))
    mute, stranger, *clones = run.report["boards"]
    assert (run.status, mute["status"], stranger["status"]) == (1, "unreachable", "failed")
    assert "refuses both the key and the password for nobody" in stranger["error"]
    assert "shares its host key with two" in clones[0]["notes"][0]
    assert list(yaml.safe_load(lab.inventory.read_text())["boards"]["hosts"]) == ["one", "two"]


@pytest.mark.skipif(os.geteuid() != 0, reason="passwd needs a real root")
@pytest.mark.parametrize("method", ["PasswordAuthentication", "KbdInteractiveAuthentication"])
def test_an_image_that_demands_a_new_password(lab, listen, method):
    virtual = lab.virtual()
    port = listen(systems.openssh(virtual))
    shadow, config = virtual.root / "etc/shadow", virtual.root / "etc/sshd_config"
    expired = shadow.read_text().replace(":::::::\n", ":0:0:99999:7:::\n")
    pam = "".join(f"{kind} required pam_unix.so\n" for kind in ("auth", "account", "password"))
    methods = f"{method} yes\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
    files = {
        "etc/shadow": expired,
        "etc/pam.d/sshd": pam + "session required pam_permit.so\n",
        "etc/pam.d/passwd": pam,
        "etc/sshd_config": methods + config.read_text(),
    }
    write_tree(virtual.root, files, {})

    unchanged = enroll(lab, f"bench=127.0.0.1:{port}", typed=f"{PASSWORD}\n{PASSWORD}")
    assert (unchanged.board["status"], shadow.read_text()) == ("failed", expired)
    run = enroll(lab, f"bench=127.0.0.1:{port}", typed=f"{PASSWORD}\n{NEW_PASSWORD}")
    assert (run.status, run.board["profile"]) == (0, "rk3399"), run.stdout
    assert shadow.read_text() != expired
    assert lab.provision("--check").board["status"] == "ok"
