"""The manual's page of the fields that `--json` prints."""

import re
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from edgeprov.cli.models import ModelsReport
from edgeprov.config.schema import Described
from edgeprov.enroll.enrollment import Enrolled
from edgeprov.results.report import Report
from tools import markdown

_INTRODUCTION = """\
With `--json`, a command prints a [Report](#report). Fields may be added, but none is removed or
changes its meaning. If a run cannot start, the report has a field `error`, and `boards` is empty.

`models` prints a [ModelsReport](#modelsreport). For `enroll`, each of the `boards` is an
[Enrolled](#enrolled). `boards` prints `profiles`, with the columns of its table."""
_DOCUMENTS: tuple[type[BaseModel], ...] = (Report, ModelsReport, Enrolled)


def page() -> str:
    _, schema = models_json_schema(
        [(model, "serialization") for model in _DOCUMENTS], schema_generator=Described
    )
    definitions = schema["$defs"]
    blocks = [_INTRODUCTION]
    for name in dict.fromkeys([*(model.__name__ for model in _DOCUMENTS), *definitions]):
        fields = definitions[name]["properties"]
        rows = [(f"`{key}`", _type(node), _meaning(node)) for key, node in fields.items()]
        blocks += [f"## {name}", _meaning(definitions[name])]
        blocks.append(markdown.table(("field", "type", "meaning"), rows))
    return markdown.page("JSON fields", "the fields' docstrings", blocks)


def _meaning(node: dict[str, Any]) -> str:
    return re.sub(r"\bNone\b", "`null`", node.get("description", ""))


def _type(node: object) -> str:
    match node:
        case {"$ref": str(reference)}:
            name = reference.rpartition("/")[2]
            return f"[{name}](#{name.lower()})"
        case {"anyOf": list(alternatives)}:
            return " or ".join(map(_type, alternatives))
        case {"enum": list(words)}:
            return " or ".join(f"`{word}`" for word in words)
        case {"const": value}:
            return f"`{value}`"
        case {"prefixItems": list(items)}:
            return f"({', '.join(map(_type, items))})"
        case {"items": item}:
            return f"list of {_type(item)}"
        case {"additionalProperties": dict(value)}:
            return f"map to {_type(value)}"
        case {"type": str(name)}:
            return name
    raise ValueError(f"tools/json_page.py cannot name this type: {node}")
