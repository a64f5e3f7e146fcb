"""The public surface, one line for each thing that has members. Run it to print today's."""

import re

import yaml

from edgeprov.ansible_api.action import _public_fields
from edgeprov.builds.cache import Cache
from edgeprov.cli.models import ModelsReport
from edgeprov.cli.tasks import namespace
from edgeprov.config import profiles
from edgeprov.config.schema import schema
from edgeprov.engines.registry import ENGINES
from edgeprov.enroll.enrollment import Enrolled
from edgeprov.plan.planner import offline_plan
from edgeprov.results import exports
from edgeprov.results.report import Report
from edgeprov.steps.session import BoardSession
from edgeprov.steps.state import State
from support.lab import REPOSITORY, board_of

_PLAYBOOKS = ("build", "gc", "provision", "remove", "rollback")
"""The others are internal."""
_MODEL_FILE = r'(?:-model/|in_folder\("|read_file\(")(model\.\w+|\w+\.nb|input\.bin)'
_OWN_MODEL = {"graph": {"url": "https://files.example/m.onnx", "sha256": "a" * 64}}


def _members(definitions, node, path, within=()):
    """The keys and the allowed words of a JSON Schema, each with where it is."""
    if not isinstance(node, dict):
        return
    if (name := node.get("$ref", "").rpartition("/")[2]) and name not in within:
        yield from _members(definitions, definitions[name], path, (*within, name))
    for choice in (*node.get("anyOf", ()), *node.get("oneOf", ())):
        yield from _members(definitions, choice, path, within)
    for each in ("items", "additionalProperties"):
        yield from _members(definitions, node.get(each), path, within)
    yield from ((path, f"={word}".replace(" ", "_")) for word in node.get("enum", ()))
    for key, value in node.get("properties", {}).items():
        yield path, key
        yield from _members(definitions, value, f"{path}.{key}", within)


def _of_the_collection():
    for file in REPOSITORY.glob("roles/*/meta/argument_specs.yml"):
        if (role := file.parents[1]).joinpath("tasks/main.yml").exists():
            options = yaml.safe_load(file.read_text())["argument_specs"]["main"]["options"]
            yield from ((f"role {role.name}", name) for name in options)
    for file in REPOSITORY.glob("roles/*/tasks/*.yml"):
        for topic in re.findall(r"^ *notify: (.+)", file.read_text(), re.MULTILINE):
            yield "handler topics", topic.replace(" ", "_")
    for file in REPOSITORY.glob("playbooks/*.yml"):
        if file.stem in _PLAYBOOKS:
            yield "playbooks", file.stem
    for kind in ("connection", "lookup"):
        yield from (
            ("plugins", f"{kind}/{f.stem}") for f in REPOSITORY.glob(f"plugins/{kind}/*.py")
        )
    board = board_of()
    session = BoardSession(board, shell=None, cache=Cache.default(), state=State.of(board))
    yield from (("edgeprov_result", name) for name in _public_fields(session))


def _model_files():
    """The files that each engine's smoke test reads from the folder of its model."""
    for name in ENGINES:
        variables = {"edgeprov_engines": [name], "edgeprov_board": "rk3588"}
        if name == "megengine_lite":
            variables |= {"edgeprov_models": {"m": _OWN_MODEL}, f"edgeprov_{name}_model": "m"}
        setup = offline_plan(board_of(**variables)).setups[name]
        sources = [file.read_text() for build in setup.software for file in build.scripts]
        files = re.findall(_MODEL_FILE, " ".join([str(setup.smoke), *sources]))
        yield from ((f"model of {name}", file) for file in files)


def surface():
    """Pairs of a thing and one of its members."""
    found = {("tasks", name) for name in namespace.tasks}
    found |= {("profiles", name) for name in profiles.built_in()}
    for name, task in namespace.tasks.items():
        flags = task.get_arguments(ignore_unknown_help=True)
        found |= {(f"task {name}", flag.names[0]) for flag in flags}
    inputs = schema()["$defs"]
    found |= set(_members(inputs, inputs["Variables"], "variables"))
    found |= set(_members(inputs, inputs["ProfileFile"], "profile", ("Variables",)))
    for name, model in {"json": Report, "models": ModelsReport, "enroll": Enrolled}.items():
        output = model.model_json_schema(mode="serialization")
        found |= set(_members(output.get("$defs"), output, name))
    found |= {("csv", f"{place}={name}") for place, name in enumerate(exports.COLUMNS, start=1)}
    return found | {*_of_the_collection(), *_model_files()}


def parse(text):
    lines = (line.partition(": ") for line in text.splitlines())
    return {(thing, member) for thing, _, members in lines for member in members.split()}


if __name__ == "__main__":
    grouped = {}
    for thing, member in sorted(surface()):
        grouped.setdefault(thing, []).append(member)
    print(*(f"{thing}: {' '.join(members)}" for thing, members in grouped.items()), sep="\n")
