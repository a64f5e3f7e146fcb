"""A JSON Schema for editors, made from the models."""

import ast
import inspect
import itertools
import json
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from edgeprov.config.lab import MODELS
from edgeprov.config.profiles import ProfileFile
from edgeprov.util.fields import StrictModel

FILE_NAME = "edgeprov.schema.json"


class Described(GenerateJsonSchema):
    """Adds the fields' docstrings. pydantic's own option for that would slow every start."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: Any) -> dict[str, Any]:
        generated = super().model_schema(schema)
        for name, text in _docstrings(schema["cls"]).items():
            if name in generated["properties"]:
                generated["properties"][name]["description"] = text
        return generated


def _docstrings(model: type[BaseModel]) -> dict[str, str]:
    """Read the docstring under each field of a model."""
    found = {}
    for base in reversed(model.__mro__[: model.__mro__.index(BaseModel)]):
        [definition] = ast.parse(inspect.getsource(base)).body
        for pair in itertools.pairwise(ast.iter_child_nodes(definition)):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = inspect.cleandoc(text)
    return found


def schema() -> dict[str, Any]:
    """Describe a YAML inventory. Its `Variables` is a vars file, and `ProfileFile` a profile."""
    models: list[type[StrictModel]] = [*MODELS.values(), ProfileFile]
    _, generated = models_json_schema(
        [(model, "validation") for model in models],
        schema_generator=Described,
    )
    definitions = generated["$defs"]
    template = {"type": "string", "pattern": r"\{\{"}
    variables = {
        prefix + name: {"description": field.pop("description"), "anyOf": [field, template]}
        for prefix, model in MODELS.items()
        for name, field in definitions.pop(model.__name__)["properties"].items()
    }
    definitions["Variables"] = {
        "type": ["object", "null"],
        "properties": variables,
        "patternProperties": {"^(?!edgeprov_)": True},
        "additionalProperties": False,
    }
    definitions["ProfileFile"]["properties"]["vars"] = {"$ref": "#/$defs/Variables"}
    del definitions["ProfileFile"]["required"]  # Those keys may be inherited.

    def mapping_of(name: str) -> dict[str, Any]:
        return {"type": ["object", "null"], "additionalProperties": {"$ref": f"#/$defs/{name}"}}

    definitions["Group"] = {
        "type": ["object", "null"],
        "properties": {
            "hosts": mapping_of("Variables"),
            "vars": {"$ref": "#/$defs/Variables"},
            "children": mapping_of("Group"),
        },
        "additionalProperties": False,
    }
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        "title": "An edgeprov inventory",
        **mapping_of("Group"),
        "$defs": definitions,
    }


def schema_text() -> str:
    return json.dumps(schema(), indent=2) + "\n"
