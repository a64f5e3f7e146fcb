"""The log of a run, `--verbose`, `--junit`, `shell` and `support`."""

import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pexpect
import pytest

from edgeprov.util import run_log
from edgeprov.virtual.hardware import write_tree
from support import apps, systems
from support.lab import SCRIPTS, VIRTUAL

SECRET = """it's "s3cret" \\ é"""


def use_a_vault(lab, secret):
    (lab.folder / "password").write_text("open sesame")
    lab.env["ANSIBLE_VAULT_PASSWORD_FILE"] = "password"
    write_tree(lab.folder, {"inventory/group_vars/boards.yml": f"vault_token: {secret}\n"}, {})
    lab.run("ansible-vault", "encrypt", "inventory/group_vars/boards.yml")


def logs(lab):
    return [file.read_text() for file in sorted(lab.cache.root.glob("logs/lab-*/*.log"))]


def test_the_transcript_is_readable_and_holds_no_secret(cold_lab):
    lab = cold_lab
    write_tree(lab.root, {"etc/pam.d/sshd": "session required pam_env.so\n"}, {})
    app = apps.write(lab, service=None, check='echo "$TOKEN" {{ vault_token | quote }}')
    lab.write(edgeprov_engines=[], edgeprov_env={"TOKEN": "{{ vault_token }}"}, **app)
    use_a_vault(lab, SECRET)
    shown = lab.edgeprov("provision", "-v", "-e", "ansible_become_password=typed-s3cret").stderr
    use_a_vault(lab, "new-s3cret")
    quiet = lab.edgeprov("provision")
    shown += lab.edgeprov("doctor", "--verbose").stderr

    assert "board (virtual board): $ clocks /opt/edgeprov governor performance /sys/" in shown
    assert re.search(r"\| set_governor\(\) \{", shown)
    assert re.search(r" devfreq: /sys/devices/platform/ff9a0000.gpu .* simple_ondemand", shown)
    assert (quiet.status, "$ probe" in quiet.stderr) == (0, False)
    first, second, _ = logs(lab)
    for text in (first, second):
        assert (
            text.count("$ switch prefix=/opt/edgeprov ") == text.count("running the check of") == 1
        )
    assert "s3cret" not in shown + "".join(logs(lab))


def test_a_failure_names_its_log_and_is_a_failed_junit_test(live_lab):
    lab = live_lab

    def cases(file):
        found = ElementTree.parse(lab.folder / file).iter("testcase")
        return {case.get("name"): case.find("failure") is None for case in found}

    run = lab.edgeprov("smoke", "--junit", "smoke.xml")
    assert (run.status, "The log of" in run.stderr, "arning" in run.stderr) == (0, False, False)
    assert cases("smoke.xml") == {"acl light": True, "smoke": True}
    lab.write(edgeprov_env={"POCL_DEVICES": "nonesuch"})
    run = lab.provision("--junit", "smoke.xml")
    assert cases("smoke.xml") == {"acl light": False, "provision": False}
    assert run.stderr.endswith(f"The log of this run is {run.report['log']}\n")
    text = Path(run.report["log"]).read_text()
    assert re.search(r"\$ smoke \w+=/opt/edgeprov/gen(.*\n)+ +stderr: .*OpenCL", text)
    assert run.board["error"].splitlines()[0] in text


def test_only_the_newest_logs_are_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("EDGEPROV_CACHE", str(tmp_path))
    folder = run_log.RunLog("plan", "first", tmp_path).open().parent
    (own := folder / "20000101-000000-1-mine.log").write_text("the user's own")
    for number in range(run_log.KEPT):
        (folder / f"20010101-0000{number:02}-1-plan.log").write_text("edgeprov 0.1.0")
    newest = run_log.RunLog("status", "second", tmp_path).open()
    kept = run_log.logs_of(tmp_path)
    assert (len(kept), kept[-1], own.exists()) == (run_log.KEPT, newest, True)


@pytest.mark.parametrize("system", ["sandbox", "busybox"])
def test_a_shell_has_the_environment_and_gives_its_status(cold_lab, system):
    lab = cold_lab
    host = systems.busybox(lab.virtual()) if system == "busybox" else {}
    lab.write(**host, edgeprov_engines=[], edgeprov_env={"SITE": "the lab"})
    assert "has not been provisioned" in lab.run("edgeprov", "shell").stderr
    assert lab.provision().status == 0
    run = lab.run("edgeprov", "shell", stdin="echo $SITE; exit 3")
    assert (run.status, run.stdout.splitlines()[-1]) == (3, "the lab")

    terminal = pexpect.spawn(str(SCRIPTS / "edgeprov"), ["shell"], cwd=lab.folder, env=lab.env)
    terminal.expect(r"board \(virtual board\)")
    terminal.expect(r"\$ ")
    terminal.sendline('[ -t 0 ] && echo "in $SITE"; exit')
    terminal.expect("in the lab")
    terminal.expect(pexpect.EOF)
    lab.write_hosts({"a": VIRTUAL, "b": VIRTUAL})
    assert lab.edgeprov("shell").status == 2


def test_a_support_file_has_the_evidence_and_nothing_private(lab):
    off = {"edgeprov_board": "rk3588", "ansible_user": "alice"}
    off["ansible_ssh_common_args"] = "-o 'ProxyCommand=sh -c \"echo no route to %h >&2\"'"
    board = VIRTUAL | lab.model | {"edgeprov_env": {"SITE": "plant-seven"}}
    lab.write_hosts({"board": board})
    lab.provision().passed()
    lab.write_hosts({"retired": off | {"ansible_host": "old.lab.example"}})
    assert "old.lab.example" in lab.edgeprov("status").stdout
    lab.write_hosts({"board": board, "gate-camera": off | {"ansible_host": "192.0.2.7"}})
    run = lab.edgeprov("support", "support.zip")
    assert run.status == 0, run.stderr

    with zipfile.ZipFile(lab.folder / "support.zip") as archive:
        texts = {name: archive.read(name).decode() for name in archive.namelist()}
    assert all(name in run.stdout for name in list(texts)[1:])
    assert "ansible-core==" in texts["versions.txt"]
    assert '"verdict": "passed"' in texts["status.json"]
    assert '"link": "governor"' in texts["doctor.json"]
    assert "compatible: rockchip,rk3399" in texts["probe.log"]
    assert any(name.endswith("-status.log") for name in texts)
    private = ["gate-camera", "192.0.2.7", "retired", "old.lab", "alice", "plant-seven"]
    for word in (*private, str(lab.folder.parent)):
        assert word not in "".join(texts.values())
    assert lab.edgeprov("support", "support.zip", "--offline").status == 0
    (lab.folder / "mine.zip").write_text("mine")
    assert lab.edgeprov("support", "mine.zip").status == 2
