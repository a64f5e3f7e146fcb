"""A value is a secret however it comes from a vault, and a harmless setting is none."""

import json

import pytest
import yaml

from edgeprov.virtual.hardware import write_tree
from support import vaults
from support.lab import VIRTUAL

SECRET = {
    "INLINE": "{{ inline_token }}",
    "IN_A_FILE": "{{ vault_token }}",
    "IN_JSON": "{{ json_token }}",
    "NESTED": "{{ vault_logins.camera.password }}",
    "SHORT": "{{ vault_pin }}",
    "PART": "Bearer {{ vault_token }}",
    "COMPUTED": "{{ ('me:' ~ vault_token) | b64encode }}",
    "INDIRECT": "{{ header }}",
    "FILE": "{{ lookup('file', inventory_dir ~ '/../token.vault') }}",
    "UNVAULT": "{{ lookup('unvault', inventory_dir ~ '/../token.vault') | trim | upper }}",
    "VARS": "{{ lookup('vars', 'vault_of_' ~ inventory_hostname) }}",
    "FILTER": "{{ ciphertext | unvault('open sesame') }}",
    "OF_ANOTHER_HOST": "{{ hostvars.server.vault_of_server }}",
    "EXTRA": "{{ extra_token }}",
}
PLAIN = {
    "SITE": "plant seven",
    "NUMBER": 7,
    "HOST": "{{ inventory_hostname }}",
    "NAMES_A_VAULT": "{{ 'vault_token' }}",
    "HAS_A_PASSWORD": "/home/rock",
    "READ": "{{ lookup('file', inventory_dir ~ '/../plain.txt') }}",
    "SERVER": "{{ hostvars.server.role }}",
}
VAULT = {
    "vault_token": "s3cret-in-a-file",
    "vault_logins": {"camera": {"password": "s3cret-nested"}},
    "vault_pin": 42,
    "vault_of_board": "s3cret-of-the-board",
    "ansible_become_password": "rock",
}
IN_THE_COMMAND_LINE = """
import json, pathlib
from edgeprov.ansible_api import inventory
hosts = inventory.read_hosts(pathlib.Path("inventory"), False, extra_vars=["@extra.yml"]).hosts
print(json.dumps(next(host for host in hosts if host.name == "board").secret_env))
"""
IN_A_TASK = """
import json, pathlib
from ansible.plugins.action import ActionBase
from edgeprov.ansible_api.variables import read_host

class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        host = read_host(task_vars, self._loader)
        pathlib.Path(self._task.args["to"]).write_text(json.dumps(host.secret_env))
        return {}
"""


def declare(lab, **variables):
    variables |= {"header": "Basic {{ vault_token | b64encode }}"}
    variables |= {"ciphertext": vaults.encrypted("s3cret-of-the-filter")}
    files = {
        "inventory/hosts.yml": yaml.safe_dump(
            {
                "boards": {"hosts": {"board": VIRTUAL}},
                "others": {"hosts": {"server": {"role": "a"}}},
            }
        ),
        "inventory/group_vars/boards/plain.yml": yaml.safe_dump(variables),
        "inventory/group_vars/boards/inline.yml": vaults.inline("inline_token", "s3cret-inline"),
        "inventory/group_vars/boards/vault.yml": vaults.encrypted(yaml.safe_dump(VAULT)),
        "inventory/group_vars/boards/vault.json": vaults.encrypted('{"json_token": "s3cret-json"}'),
        "inventory/host_vars/server.yml": vaults.encrypted("vault_of_server: s3cret-of-the-server"),
        "extra.yml": vaults.encrypted("extra_token: s3cret-extra"),
        "token.vault": vaults.encrypted("s3cret-looked-up\n"),
        "plain.txt": "for everyone",
        "action_plugins/secret_names.py": IN_A_TASK,
    }
    write_tree(lab.folder, files, {})
    vaults.unlock(lab)


def names_in_a_task(lab, *earlier_tasks):
    file = lab.folder / "names.json"
    tasks = [*earlier_tasks, {"secret_names": {"to": str(file)}}]
    play = {"hosts": "board", "gather_facts": False, "tasks": tasks}
    (lab.folder / "site.yml").write_text(yaml.safe_dump([play]))
    lab.run("ansible-playbook", "-i", "inventory", "site.yml", "-e", "@extra.yml").recap()
    return set(json.loads(file.read_text()))


@pytest.mark.parametrize(
    "environment",
    [SECRET | PLAIN, "{{ both | combine({'MADE': vault_token | hash('md5')}) }}"],
    ids=["mapping", "template"],
)
def test_the_command_line_and_a_task_find_the_same_secret_variables(cold_lab, environment):
    declare(cold_lab, edgeprov_env=environment, both=SECRET | PLAIN)
    expected = {*SECRET, "MADE"} if isinstance(environment, str) else set(SECRET)
    run = cold_lab.run("python", "-c", IN_THE_COMMAND_LINE)
    assert run.status == 0, run.stderr
    assert set(run.report) == expected
    assert names_in_a_task(cold_lab) == expected


def test_a_secret_stays_one_in_a_fact(cold_lab):
    declare(cold_lab, edgeprov_env={"AUTH": "{{ auth }}", "SITE": "{{ site }}"})
    facts = {"auth": "Bearer {{ vault_token }}", "site": "at {{ inventory_hostname }}"}
    assert names_in_a_task(cold_lab, {"set_fact": facts}) == {"AUTH"}


def test_the_harmless_settings_of_an_encrypted_file_stay_readable(cold_lab):
    lab = cold_lab
    settings = VIRTUAL | {"edgeprov_engines": [], "edgeprov_board": "{{ vault_profile }}"}
    settings |= {"vault_profile": "rk3399", "edgeprov_prefix": "/opt/the-lab-of-ours"}
    settings |= {"edgeprov_gpu_governor": "powersave", "ansible_become_password": "edge"}
    lab.write_hosts({"board": {}})
    files = {"inventory/group_vars/boards.yml": vaults.encrypted(yaml.safe_dump(settings))}
    write_tree(lab.folder, files, {})
    vaults.unlock(lab)
    run = lab.edgeprov("provision", "--diff", "--verbose")
    assert run.status == 0, run.stdout + run.stderr
    assert "of ff9a0000.gpu is powersave, at 200 MHz" in run.stdout
    assert "+EDGEPROV_ROOT=/opt/the-lab-of-ours/current" in run.stderr
    assert "$ clocks /opt/the-lab-of-ours governor powersave" in run.stderr
    assert "compatible: rockchip,rk3399" in run.stderr


def test_a_refusal_does_not_repeat_a_secret(cold_lab):
    mistakes = {
        "edgeprov_env": {"A": ["{{ long_token }}"]},
        "edgeprov_apps": {"demo": "./demo --token {{ long_token }}"},
        "edgeprov_acl_build_flags": "{{ long_token }}",
        "edgeprov_apt_mirror": "{{ long_token }}",
        "edgeprov_shared_cache": "ftp://cache.example/builds?key=s3cret",
    }
    declare(cold_lab, **mistakes)
    token = vaults.inline("long_token", "s3cret-" * 12)
    write_tree(cold_lab.folder, {"inventory/group_vars/all.yml": token}, {})
    run = cold_lab.edgeprov("validate", "--json")
    assert (run.status, run.stderr.count("********")) == (2, len(mistakes)), run.stderr
    assert "s3cret" not in run.stdout + run.stderr
