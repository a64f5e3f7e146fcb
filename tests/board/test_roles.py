"""The public roles in users' own plays."""

import json

import yaml

from edgeprov.virtual.hardware import write_tree
from support.lab import GPU_NODE, VIRTUAL, snapshot

SAVE_RESULT = {
    "ansible.builtin.copy": {"content": "{{ edgeprov_result | to_json }}", "dest": "result.json"},
    "delegate_to": "localhost",
    "changed_when": False,
}


def play(lab, *roles, hosts="all", **keywords):
    named = [{"role": f"edgeprov.lab.{role}"} if isinstance(role, str) else role for role in roles]
    return lab.play({"hosts": hosts, "gather_facts": False, "roles": named} | keywords)


def result(lab):
    return json.loads((lab.folder / "result.json").read_text())


def test_three_roles_give_the_generation_that_provision_gives(lab):
    lab.write(edgeprov_env={"SITE": "north"})
    roles = ("acl", "environment", "governors")
    play(lab, *roles, post_tasks=[SAVE_RESULT]).recap()
    found = result(lab)
    assert (found["changed"], found["generation_changed"], found["virtual"]) == (True, True, True)
    assert (found["generation"], found["failed_engines"]) == (lab.live, [])
    assert [smoke["verdict"] for smoke in found["smoke"]] == ["passed"]
    assert (lab.governor, lab.ssh("echo $SITE")) == ("performance", "north\n")
    assert not lab.provision().passed()["changed"]
    assert play(lab, *reversed(roles)).recap()["changed"] == 0


def test_a_role_keeps_an_engine_and_variables_that_its_play_does_not_describe(live_lab):
    lab = live_lab
    lab.write(edgeprov_env={"SITE": "north"})
    lab.provision().passed()
    library = (lab.root / "opt/edgeprov/current/acl-model").resolve()
    lab.write_hosts({"board": VIRTUAL})  # The live model is no longer declared.
    play(lab, "governors", vars={"edgeprov_gpu_governor": "powersave"}).recap()
    assert (lab.governor, lab.ssh("echo $SITE")) == ("powersave", "north\n")
    assert (lab.root / "opt/edgeprov/current/acl-model").resolve() == library
    assert lab.edgeprov("rollback", "--limit", "all").status == 0
    assert lab.governor == "performance"


def test_an_environment_that_breaks_an_engine_does_not_go_live(live_lab):
    lab, live = live_lab, live_lab.live
    write_tree(lab.folder, {"after.yml": yaml.safe_dump([SAVE_RESULT])}, {})
    variables = {"edgeprov_env": {"POCL_DEVICES": "none"}, "edgeprov_after_deploy": "../after.yml"}
    assert play(lab, "environment", vars=variables).status == 2
    found = result(lab)
    assert (found["failed"], found["generation_changed"]) == (True, False)
    assert (found["failed_engines"], found["generation"], lab.live) == (["acl"], live, live)


def test_the_smoke_role_tests_again_and_changes_nothing(live_lab):
    before = snapshot(live_lab.root)
    run = play(live_lab, "smoke", post_tasks=[SAVE_RESULT])
    assert (run.recap()["changed"], "running the smoke test of acl" in run.stdout) == (0, True)
    assert [smoke["verdict"] for smoke in result(live_lab)["smoke"]] == ["passed"]
    assert snapshot(live_lab.root) == before


def test_a_play_may_have_other_groups_and_hosts_that_are_not_boards(cold_lab):
    lab, server = cold_lab, {"ansible_ssh_common_args": "-o ProxyCommand=false"}
    hosts = {"server": server, "board": VIRTUAL, "spare": VIRTUAL}
    lab.inventory.write_text(yaml.safe_dump({"site": {"hosts": hosts}}))
    role = {"role": "edgeprov.lab.governors", "when": "inventory_hostname == 'board'"}
    run = play(lab, role, hosts="site")
    assert run.status == 0, run.stdout
    assert lab.governor == "performance"
    assert not (lab.virtual("spare").root / "opt/edgeprov").exists()


def test_a_role_can_be_included_with_its_own_variables(cold_lab):
    def include(role, **variables):
        return {"include_role": {"name": f"edgeprov.lab.{role}"}, "vars": variables}

    tasks = [
        include("governors", edgeprov_gpu_governor="powersave"),
        include("environment", edgeprov_env={"SITE": "north"}),
    ]
    site = {"hosts": "all", "gather_facts": False, "tasks": tasks}
    cold_lab.play(site).recap()
    assert (cold_lab.governor, cold_lab.ssh("echo $SITE")) == ("powersave", "north\n")


def test_a_failed_task_before_the_deployment_leaves_the_board_alone(cold_lab):
    lab, tasks = cold_lab, [{"name": "Drain", "ansible.builtin.fail": {"msg": "Still in use"}}]
    write_tree(lab.folder, {"before.yml": yaml.safe_dump(tasks)}, {})
    lab.write(edgeprov_engines=[], edgeprov_before_deploy="../before.yml")
    lab.provision().failed("The task 'Drain' failed:\n  > Still in use")
    assert (lab.root / GPU_NODE / "governor").read_text() == "simple_ondemand\n"
    assert not (lab.root / "opt/edgeprov").exists()
