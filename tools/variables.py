"""The `edgeprov_*` variables with their types, defaults and descriptions."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from edgeprov.config.lab import MODELS
from edgeprov.config.schema import schema


@dataclass(frozen=True)
class Variable:
    name: str
    engine: str
    """Empty if the variable belongs to no engine."""
    description: str
    """In Markdown, on one line."""
    json_types: frozenset[str]
    required: bool
    default: object


def all_variables() -> list[Variable]:
    described = schema()["$defs"]["Variables"]["properties"]
    variables = []
    for prefix, model in MODELS.items():
        for name, field in model.model_fields.items():
            node = described[prefix + name]["anyOf"][0]  # The other alternative is a template.
            words = f"{described[prefix + name]['description']} {choices_of(node)}".split()
            variables.append(
                Variable(
                    name=prefix + name,
                    engine=prefix.removeprefix("edgeprov").strip("_"),
                    description=" ".join(words),
                    json_types=frozenset(
                        each.get("type", "object") for each in _alternatives(node)
                    ),
                    required=field.is_required(),
                    default=node.get("default"),
                )
            )
    return variables


def choices_of(node: dict[str, Any]) -> str:
    """Return a sentence that lists the values that a node of the schema allows, if it has any."""
    words = [choice for each in _alternatives(node) for choice in each.get("enum", [])]
    choices = list(dict.fromkeys(words))
    return f"One of {', '.join(map(as_code, choices))}." if len(choices) > 1 else ""


def as_yaml(value: object) -> str:
    """Write a value as in an inventory, where a word needs no quotes and a version does."""
    return value if isinstance(value, str) and not value[0].isdigit() else json.dumps(value)


def as_code(value: object) -> str:
    return f"`{as_yaml(value)}`"


def _alternatives(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if "anyOf" not in node:
        yield node
    for alternative in node.get("anyOf", []):
        yield from _alternatives(alternative)
