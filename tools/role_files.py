"""Each role's meta/main.yml, meta/argument_specs.yml and defaults/main.yml."""

import re
import textwrap

import yaml

from edgeprov.board.facts import CLOCK_NAMES
from edgeprov.config.scope import ROLE_SCOPES
from edgeprov.engines.registry import ENGINES
from tools.variables import Variable, all_variables, as_yaml

_HEADING = "---\n# Written by `python -m tools.generate`. Do not edit.\n"
_WIDTH = 100

_CONNECTING = {
    "board",
    "virtual",
    "virtual_opencl",
    "host_key",
    "prefix",
    "timeout",
    "busy_timeout",
}
_DEPLOYING = {
    "batch_size", "failure_threshold", "before_deploy", "after_deploy", "reboot", "reboot_timeout",
}  # fmt: skip
_GOVERNORS = {f"{kind}_{setting}" for kind in CLOCK_NAMES for setting in ("governor", "mhz")}
_TESTING = {"smoke_runs", "smoke_timeout", "accept_unproven"}
_FOR_COMMANDS_ONLY = {"worker", "keep_generations"}
_ANSIBLE_TYPES = {"string": "str", "integer": "int", "boolean": "bool"}

_KEEPS_THE_REST = (
    "The role keeps what other roles installed. It repeats the smoke tests that its change "
    "affects, and then switches to a new generation with one atomic rename."
)
_RESULT = (
    "The result is in the variable `edgeprov_result`. If a new generation goes live, the role "
    "notifies the handler topic `edgeprov generation changed`."
)
_DESCRIPTIONS = {
    "provision": [
        "Provision the engines, the governors, the environment and the applications of a board",
        "Makes the board exactly what its variables describe. Engines that are not in "
        "`edgeprov_engines` are uninstalled.",
        _RESULT,
    ],
    "governors": [
        "Set the GPU, CPU, memory and NPU governors and fixed clocks, now and at every boot",
        _KEEPS_THE_REST,
        _RESULT,
    ],
    "environment": [
        "Set environment variables for logins, ssh commands and services",
        _KEEPS_THE_REST,
        _RESULT,
    ],
    "apps": [
        "Install your own applications, run their checks and start their services",
        _KEEPS_THE_REST,
        _RESULT,
    ],
    "smoke": [
        "Run the smoke test of each installed engine again",
        "Fails if an engine gives a wrong answer, or does not show that it used the accelerator.",
        "The result is in the variable `edgeprov_result`.",
    ],
} | {
    name: [f"Install {engine.display_name}, and run its smoke test", _KEEPS_THE_REST, _RESULT]
    for name, engine in ENGINES.items()
}
"""Each role's short description, and then the paragraphs of its long one."""


class _Dumper(yaml.SafeDumper):
    """Indents lists, as ansible-lint demands."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def files() -> dict[str, str]:
    every, texts = all_variables(), {}
    for role in ROLE_SCOPES:
        variables = [each for each in every if _applies(each, role)]
        summary, *paragraphs = _DESCRIPTIONS[role]
        meta = {"galaxy_info": {"standalone": False, "description": summary}}
        spec = {
            "short_description": summary,
            "description": [*map(_markup, paragraphs)],
            "options": {each.name: _option(each) for each in variables},
        }
        texts[f"roles/{role}/meta/main.yml"] = _dump(meta)
        texts[f"roles/{role}/meta/argument_specs.yml"] = _dump({"argument_specs": {"main": spec}})
        texts[f"roles/{role}/defaults/main.yml"] = _defaults(variables)
    return texts


def _applies(variable: Variable, role: str) -> bool:
    if variable.engine:
        return role in (variable.engine, "provision")
    name = variable.name.removeprefix("edgeprov_")
    match role:
        case "provision":
            return name not in _FOR_COMMANDS_ONLY
        case "governors":
            return name in _CONNECTING | _DEPLOYING | _GOVERNORS
        case "environment":
            return name in _CONNECTING | _DEPLOYING | {"env"}
        case "apps":
            return name in _CONNECTING | _DEPLOYING | {"apps", "smoke_timeout"}
        case "smoke":
            return name in _CONNECTING | _TESTING
    return name not in _FOR_COMMANDS_ONLY | _GOVERNORS | {"env", "engines", "apps"}


def _option(variable: Variable) -> dict[str, object]:
    """Describe an option. It has no `choices`, because edgeprov accepts any letter case."""
    first_type, *other_types = variable.json_types - {"null"}
    kind = "raw" if other_types else _ANSIBLE_TYPES.get(first_type, "raw")
    option: dict[str, object] = {"description": _markup(variable.description), "type": kind}
    if variable.required:
        option["required"] = True
    elif variable.default is not None:
        option["default"] = variable.default
    return option


def _defaults(variables: list[Variable]) -> str:
    lines = [
        "# Every line is a comment, because a role's default would override a profile's value."
    ]
    for variable in variables:
        comment = textwrap.wrap(variable.description, _WIDTH - 2, break_on_hyphens=False)
        default = "" if variable.default is None else f" {as_yaml(variable.default)}"
        lines += ["", *(f"# {line}" for line in comment), f"# {variable.name}:{default}"]
    return _HEADING + "\n".join(lines) + "\n"


def _markup(markdown: str) -> str:
    return re.sub(r"`([^`]*)`", r"C(\1)", markdown)


def _dump(data: object) -> str:
    return _HEADING + yaml.dump(data, Dumper=_Dumper, sort_keys=False, width=_WIDTH - 15)
