"""The manual's page of variables. Run: python -m edgeprov.config.reference > docs/variables.md"""

import json
from collections.abc import Iterator
from typing import Any

from edgeprov.config.lab import MODELS
from edgeprov.config.schema import schema

_HEAD = """\
# Variables

<!-- Written by `python -m edgeprov.config.reference`, from the fields' docstrings. -->

[Configuration](configuration.md) says where they go. Each `_sources` variable takes
[sources](configuration.md#sources), and each `_model` the name of a [model](models.md). What is
said of the smoke run holds for `bench` too. Your own programs set the same through the API.
"""


def page() -> str:
    variables, lines = schema()["$defs"]["Variables"]["properties"], [_HEAD]
    for prefix, model in MODELS.items():
        engine = prefix.removeprefix("edgeprov").strip("_")
        lines += [f"## `{engine}`" if engine else "## Every board", ""]
        lines += ["| variable | default | meaning |", "| --- | --- | --- |"]
        for name, field in model.model_fields.items():
            described = variables[prefix + name]
            default = described["anyOf"][0].get("default")
            shown = "required" if field.is_required() else "" if default is None else _code(default)
            meaning = described["description"].split()
            if len(choices := list(dict.fromkeys(_choices(described)))) > 1:
                meaning.append(f"One of {', '.join(choices)}.")
            lines.append(f"| `{prefix}{name}` | {shown} | {' '.join(meaning)} |")
        lines.append("")
    return "\n".join(lines)


def _choices(described: dict[str, Any]) -> Iterator[str]:
    yield from map(_code, described.get("enum", []))
    for alternative in described.get("anyOf", []):
        yield from _choices(alternative)


def _code(value: object) -> str:
    """As in YAML, where a word needs no quotes and a version does."""
    return (
        f"`{value}`"
        if isinstance(value, str) and not value[0].isdigit()
        else f"`{json.dumps(value)}`"
    )


if __name__ == "__main__":
    print(page(), end="")
