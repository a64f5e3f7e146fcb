"""What a build is made from, and its bill of materials in CycloneDX."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from edgeprov.sources.base import Source
from edgeprov.sources.choice import pins

FILE = "bom.cdx.json"
_SOURCE = "edgeprov:source"


@dataclass(frozen=True)
class Material:
    name: str
    license: str | None
    """An SPDX expression. None if nobody has declared one."""
    version: str = ""
    sources: Sequence[Source] = ()
    """Alternatives. It has none if it comes with edgeprov or with the toolchain."""
    patches: Sequence[str] = ()

    @property
    def identity(self) -> list[object]:
        """Its share of a build key."""
        return [self.name, self.license, self.version, pins(self.sources), self.patches]


OWN_CODE = Material("edgeprov", "GPL-3.0-or-later")


class Provenance(BaseModel):
    """What a key leaves open, as it turned out for a build and all that it needs."""

    sources: dict[str, str] = {}
    """The pin of each source that was used, with that of its content. They differ for a tag."""
    compilers: dict[str, str] = {}
    """Each toolchain, with what its compiler calls itself."""


def document(name: str, key: str, materials: Iterable[Material], made: Provenance) -> str:
    """It has no date and no serial number, so that equal builds stay equal."""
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


def origins(bill: str) -> tuple[set[str], set[str]]:
    """The pins of the sources in a bill of materials, and its compilers."""
    bom = json.loads(bill)
    properties = [each for part in bom["components"] for each in part.get("properties", [])]
    sources = {each["value"] for each in properties if each["name"] == _SOURCE}
    return sources, {tool["name"] for tool in bom["metadata"]["tools"]["components"]}


def _component(material: Material, used: Mapping[str, str]) -> dict[str, Any]:
    content = next((used[source.pin] for source in material.sources if source.pin in used), "")
    kind, _, value = content.partition(":")
    fields = {
        "type": "library",
        "name": material.name,
        "version": material.version,
        "licenses": material.license and [{"expression": material.license}],
        "hashes": kind == "sha256" and [{"alg": "SHA-256", "content": value}],
        "properties": [
            *([{"name": _SOURCE, "value": content}] if content else []),
            *({"name": "edgeprov:patch", "value": patch} for patch in material.patches),
        ],
    }
    return {name: field for name, field in fields.items() if field}
