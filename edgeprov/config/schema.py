"""A JSON Schema for editors, made from the models."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from edgeprov.config.fields import Strict
from edgeprov.config.lab import MODELS
from edgeprov.config.profiles import ProfileFile

FILE_NAME = "edgeprov.schema.json"


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema() -> dict[str, Any]:
    """Describes a YAML inventory; its `Variables` a vars file, and its `ProfileFile` a profile."""
    models: list[type[Strict]] = [*MODELS.values(), ProfileFile]
    _, generated = models_json_schema(
        [(model, "validation") for model in models],
        schema_generator=_Untitled,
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
    for partial in ("ProfileFile", "Declaration"):
        del definitions[partial]["required"]  # It may inherit them.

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
