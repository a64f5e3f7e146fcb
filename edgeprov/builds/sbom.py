"""What a build is made from, and its software bill of materials (SBOM) in CycloneDX."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from edgeprov.sources.alternatives import pins
from edgeprov.sources.base import Source

FILE = "bom.cdx.json"
_SOURCE = "edgeprov:source"


@dataclass(frozen=True)
class Material:
    """One third-party input of a build, such as a library's source."""

    name: str
    license: str | None
    """An SPDX expression. None if nobody has declared one."""
    version: str = ""
    sources: Sequence[Source] = ()
    """Alternative sources. There are none if it comes with edgeprov or with the toolchain."""
    patches: Sequence[str] = ()

    @property
    def identity(self) -> list[object]:
        """The material's part of a build key."""
        return [self.name, self.license, self.version, pins(self.sources), self.patches]


OWN_CODE = Material("edgeprov", "GPL-3.0-or-later")


class Provenance(BaseModel):
    """The exact commits and compiler versions used by a build and its dependencies."""

    sources: dict[str, str] = {}
    """Maps the pin of each source that was used to its content's pin. They differ for a tag."""
    compilers: dict[str, str] = {}
    """Maps each toolchain to its compiler's version line."""


def document(name: str, key: str, materials: Iterable[Material], made: Provenance) -> str:
    """Write the SBOM. It has no date and no serial number, so that equal builds stay equal."""
    components = {each.name: _component(each, made.sources) for each in materials}
    compilers = [{"type": "application", "name": c} for c in sorted({*made.compilers.values()})]
    bom = {
        "bomFormat": "CycloneDX",
        "specVersion": "1.5",
        "version": 1,
        "metadata": {
            "component": {"type": "library", "name": name, "version": key},
            "tools": {"components": compilers},
        },
        "components": [components[each] for each in sorted(components)],
    }
    return json.dumps(bom, indent=2) + "\n"


def origins(text: str) -> tuple[set[str], set[str]]:
    """Read the source pins and the compilers from an SBOM."""
    bom = json.loads(text)
    properties = [each for part in bom["components"] for each in part.get("properties", [])]
    sources = {each["value"] for each in properties if each["name"] == _SOURCE}
    return sources, {tool["name"] for tool in bom["metadata"]["tools"]["components"]}


def contents(text: str) -> dict[str, str]:
    """Read the hash or the commit of each source from an SBOM, by its material's name."""
    return {
        part["name"]: each["value"].partition(":")[2]
        for part in json.loads(text)["components"]
        for each in part.get("properties", [])
        if each["name"] == _SOURCE
    }


def _component(material: Material, used: Mapping[str, str]) -> dict[str, Any]:
    content = next((used[source.pin] for source in material.sources if source.pin in used), "")
    kind, _, value = content.partition(":")
    properties = [{"name": "edgeprov:patch", "value": patch} for patch in material.patches]
    if content:
        properties.insert(0, {"name": _SOURCE, "value": content})
    fields = {
        "type": "library",
        "name": material.name,
        "version": material.version,
        "licenses": [{"expression": material.license}] if material.license else None,
        "hashes": [{"alg": "SHA-256", "content": value}] if kind == "sha256" else None,
        "properties": properties,
    }
    return {name: field for name, field in fields.items() if field}
