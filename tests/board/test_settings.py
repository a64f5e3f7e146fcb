"""Every command sees the same values. A value is applied as written, or refused."""

import json

import pytest
import yaml

from edgeprov.virtual.hardware import write_tree
from support.lab import GPU_NODE, VIRTUAL
from support.models import light

IMPORT = {"ansible.builtin.import_playbook": "edgeprov.lab.provision"}


@pytest.mark.parametrize("name", ["group_vars/boards.yml", "playbooks/host_vars/board/a.yml"])
def test_variables_outside_the_inventory_are_refused(cold_lab, name):
    write_tree(cold_lab.folder, {name: "unrelated: 1\n"}, {})
    assert cold_lab.edgeprov("validate").status == 0
    write_tree(cold_lab.folder, {name: "edgeprov_cpu_governor: performance\n"}, {})
    run = cold_lab.edgeprov("plan", "--offline")
    assert run.status == 2
    assert f"{name}: edgeprov_cpu_governor: edgeprov does not read this file" in run.stderr


def test_an_edited_starter_playbook_is_not_skipped_in_silence(cold_lab):
    plays = [IMPORT, {"hosts": "boards", "tasks": []}]
    write_tree(cold_lab.folder, {"playbooks/provision.yml": yaml.safe_dump(plays)}, {})
    run = cold_lab.provision("--check")
    assert (run.status, "does not run this file" in run.stderr) == (2, True)


@pytest.mark.parametrize("newline", ["\n", "\r"])
def test_numbers_in_the_environment_stay_as_written(cold_lab, newline):
    written = {"A": "010", "B": "0x1F", "C": "1_000", "D": "12:30", "E": "31"}
    text = ", ".join(f"{name}: {value}" for name, value in written.items())
    variables = f"edgeprov_env: {{{text}, F: '{{{{ mask }}}}'}}\nmask: 0xF0\n"
    write_tree(
        cold_lab.folder, {"inventory/group_vars/boards.yml": variables.replace("\n", newline)}, {}
    )
    diff = cold_lab.provision("--check", "--diff").stderr
    assert "WARNING" not in diff
    for name, value in (written | {"F": "0xF0"}).items():
        assert f"+export {name}={value}\n" in diff.replace("\r", "")


def test_play_variables_limit_the_rollout_and_no_stale_fact_fails_a_later_run(lab):
    lab.write_hosts(dict.fromkeys(("a", "b", "c"), VIRTUAL | light(lab.folder)))
    (lab.virtual("b").root / GPU_NODE / "governor").chmod(0o444)
    lab.env |= {"ANSIBLE_CACHE_PLUGIN": "jsonfile", "ANSIBLE_CACHE_PLUGIN_CONNECTION": "facts"}
    settings = {"edgeprov_batch_size": 1, "edgeprov_failure_threshold": 0}
    settings["edgeprov_env"] = {"TOKEN": "not for a fact cache"}
    said = lab.play(IMPORT | {"vars": settings}).stdout
    assert "The board was skipped, because 1 of 1 boards failed after the canaries" in said
    assert not (lab.virtual("c").root / "opt/edgeprov").exists()
    cached = [file.read_text() for file in (lab.folder / "facts").iterdir()]
    assert (len(cached), "not for a fact cache" in json.dumps(cached)) == (3, False)
    assert lab.play({"ansible.builtin.import_playbook": "edgeprov.lab.build"}).status == 0


def test_play_variables_are_validated_before_any_connection(cold_lab):
    run = cold_lab.play(IMPORT | {"vars": {"edgeprov_batch_size": 0}})
    assert "edgeprov_batch_size: The value should be greater than or equal to 1" in run.stdout
    assert "Probe the board" not in run.stdout


def test_a_vaulted_value_is_in_no_output_even_after_it_has_changed(lab):
    (lab.folder / "password").write_text("open sesame")
    lab.env["ANSIBLE_VAULT_PASSWORD_FILE"] = "password"
    (script := lab.folder / "show.sh").write_text('#!/bin/sh\necho "$TOKEN $PLAIN"\n')
    (lab.root / "etc/pam.d").mkdir()
    (lab.root / "etc/pam.d/sshd").write_text("session required pam_env.so\n")

    def declare(secret, **environment):
        write_tree(lab.folder, {"inventory/group_vars/boards.yml": f"vault_token: {secret}\n"}, {})
        lab.run("ansible-vault", "encrypt", "inventory/group_vars/boards.yml")
        lab.write(**light(lab.folder), edgeprov_env={"PLAIN": "visible"} | environment)

    def output(*words):
        run = lab.edgeprov(*words)
        assert run.status == 0, run.stdout + run.stderr
        return run.stdout + run.stderr

    declare("first-s3cret", TOKEN="{{ vault_token | upper }}")
    said = [output("provision", "--diff"), output("run", script), output("run", script, "--json")]
    assert lab.ssh("echo $TOKEN") == "FIRST-S3CRET\n"
    inline = lab.run("ansible-vault", "encrypt_string", "second-s3cret", "--name", "vault_token")
    declare("unused", TOKEN="{{ vault_token }}")
    (lab.folder / "inventory/group_vars/boards.yml").write_text(inline.stdout)
    said.append(output("provision", "--diff", "--check"))
    declare("unused")
    said.append(output("provision", "--diff", "--check"))
    assert "+export PLAIN=visible" in said[0]
    assert "******** visible" in said[1]
    assert "-# Only root and the login user get these: TOKEN" in said[-1]
    assert "s3cret" not in "".join(said).lower()
