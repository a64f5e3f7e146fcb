"""Oversized input is refused with its place, under caps on memory and on CPU time."""

import functools
import json

import pytest

from edgeprov.util import limits
from edgeprov.virtual.hardware import write_tree
from support import forked, vaults
from support.lab import SCRIPTS, VIRTUAL, Run

MEMORY_BYTES = 500 << 20
CPU_SECONDS = 30
CAPS = (f"--data={2 * MEMORY_BYTES}", f"--cpu={CPU_SECONDS}")
VARIABLES = "inventory/group_vars/boards.yml"


def levels(first, template):
    """Return ten lines, each of which uses the one before it."""
    lines = [template.replace("NEW", f"a{n + 1}").replace("OLD", f"a{n}") for n in range(10)]
    return "\n".join([first, *lines, ""])


def nine(text):
    return ", ".join([text] * 9)


YAML = {
    "alias bomb": lambda: (
        levels("a0: &a0 [x]", f"NEW: &NEW [{nine('*OLD')}]") + "edgeprov_env: {A: *a10}"
    ),
    "merge bomb": lambda: levels("a0: &a0 {x: 1}", f"NEW: &NEW {{<<: [{nine('*OLD')}]}}"),
    "repeated text": lambda: f"a: &a {'x' * 1_000_000}\nedgeprov_env: [{'*a, ' * 5000}]",
    "100 MB": lambda: "a_variable: value\n" * 5_600_000,
    "many values": lambda: f"a: [{'1,' * 4_000_000}1]",
    "600 lists": lambda: f"edgeprov_env: {{A: {'[' * 600}{']' * 600}}}",
    "100,000 lists": lambda: f"a: {'[' * 100_000}{']' * 100_000}",
    "chain of aliases": lambda: (
        "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(600))
    ),
    "holds itself": lambda: "edgeprov_env: &env {A: *env}",
}
JSON = {
    "200 MB": lambda: f'{{"a": "{"x" * 200_000_000}"}}',
    "many values": lambda: f'{{"a": [{"[]," * 5_000_000}1]}}',
    "600 lists": lambda: f'{{"a": {"[" * 600}{"]" * 600}}}',
    "100,000 lists": lambda: f'{{"a": {"[" * 100_000}{"]" * 100_000}}}',
}
EVERY_KIND = ("alias bomb", "100 MB", "600 lists", "holds itself")
CASES = [
    *((VARIABLES, kind, ["validate"]) for kind in YAML),
    *(
        (file, kind, words)
        for file, words in [
            ("inventory/hosts.yml", ["validate"]),
            ("profiles/mine.yml", ["validate"]),
            ("tuning/mine.yml", ["validate"]),
            ("extra.yml", ["validate", "-e", "@extra.yml"]),
        ]
        for kind in EVERY_KIND
    ),
    ("profiles/mine.yml", "chain of aliases", ["validate"]),
    ("playbooks/provision.yml", "100,000 lists", ["provision", "--check"]),
    ("hook.yml", "alias bomb", ["validate", "-e", "edgeprov_before_deploy=../hook.yml"]),
    *(("edgeprov.lock", kind, ["validate"]) for kind in JSON),
    *(("earlier.json", kind, ["bench", "--against", "earlier.json"]) for kind in JSON),
]


def run_with_caps(lab, *words):
    prepare = functools.partial(forked.set_caps, MEMORY_BYTES, CPU_SECONDS)
    return Run(*forked.run(words, lab.folder, lab.env, prepare))


def refused(run, *causes):
    assert run.status == 2, run.stderr[-2000:]
    assert len(run.stderr) < 1000
    for cause in causes:
        assert cause in run.stderr


@pytest.mark.parametrize(("file", "kind", "words"), CASES, ids=[f"{f}, {k}" for f, k, _ in CASES])
def test_an_oversized_file_is_refused(cold_lab, file, kind, words):
    content = (YAML if file.endswith(".yml") else JSON)[kind]
    write_tree(cold_lab.folder, {file: content()}, {})
    run = run_with_caps(cold_lab, *words)
    (cold_lab.folder / file).unlink()
    refused(run, file, "hold itself" if kind == "holds itself" else "which is the limit")


def test_an_oversized_flag_is_refused(cold_lab):
    run = run_with_caps(cold_lab, "validate", "-e", JSON["600 lists"]())
    refused(run, "error: --extra-vars: Lists and mappings are nested more than 50 deep")


def test_a_bomb_in_a_vault_is_refused(cold_lab):
    write_tree(cold_lab.folder, {VARIABLES: vaults.encrypted(YAML["alias bomb"]())}, {})
    vaults.unlock(cold_lab)
    run = cold_lab.run("/usr/bin/prlimit", *CAPS, SCRIPTS / "edgeprov", "validate")
    refused(run, VARIABLES, "500,000 values")


@pytest.mark.parametrize("first", ["x", "x" * 100_000], ids=["values", "text"])
def test_templates_that_multiply_are_refused(cold_lab, first):
    text = levels(f"a0: {first}", f"NEW: '{nine('{{ OLD }}')}'") + "edgeprov_env: {A: '{{ a10 }}'}"
    write_tree(cold_lab.folder, {VARIABLES: text}, {})
    refused(run_with_caps(cold_lab, "validate"), "edgeprov_env: It holds more than")


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("hosts.yml", "boards:\n  hosts:\n    board-[0:999999999]:\n"),
        ("more", "[boards]\nrack-[0:9999]-slot-[0:9999]\n"),
    ],
)
def test_a_range_of_too_many_hosts_is_refused(cold_lab, file, text):
    write_tree(cold_lab.inventory.parent, {file: text}, {})
    refused(run_with_caps(cold_lab, "validate"), file, "more than 50,000 hosts")


def test_the_playbook_refuses_a_variable_that_holds_a_bomb(cold_lab):
    write_tree(cold_lab.folder, {VARIABLES: YAML["alias bomb"]()}, {})
    playbook = [SCRIPTS / "ansible-playbook", "-i", "inventory", "edgeprov.lab.provision"]
    run = cold_lab.run("/usr/bin/prlimit", *CAPS, *playbook)
    assert (run.status, "edgeprov_env: It holds more than" in run.stdout) == (2, True), run.stdout


def test_a_large_fleet_with_aliases_and_a_lookup_of_a_large_file_are_accepted(cold_lab):
    lab = cold_lab
    (lab.folder / "large.bin").write_text("x" * (limits.DOCUMENT_BYTES + 1))
    shared = json.dumps(VIRTUAL | {"notes": {f"key{n}": "text" * 10 for n in range(50)}})
    hosts = "".join(f"    b{n}: {{<<: *shared}}\n" for n in range(limits.BOARDS))
    lab.inventory.write_text(
        f"boards:\n  hosts:\n    board: &shared {shared}\n"
        "others:\n  vars:\n    all_of_them:\n" + hosts.replace("    ", "      ")
    )
    size = "{{ lookup('file', inventory_dir ~ '/../large.bin') | length }}"
    write_tree(lab.folder, {VARIABLES: f'edgeprov_env: {{SIZE: "{size}"}}'}, {})
    run = lab.edgeprov("validate")
    assert run.status == 0, run.stderr
