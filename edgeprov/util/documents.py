"""Refusing the YAML and JSON that would take too much time or memory to read.

PyYAML has no limits of its own. It shares an alias's value, which every later copy multiplies.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import yaml

from edgeprov.util import limits
from edgeprov.util.errors import InputError

_TOO_DEEP = (
    f"Lists and mappings are nested more than {limits.DOCUMENT_DEPTH} deep, which is the limit. "
    "Flatten them."
)


class OversizedError(InputError):
    def __init__(self, place: object, cause: str) -> None:
        super().__init__(f"{place}: {cause}")
        self.cause = cause


@dataclass
class Budget:
    """Counts the values and the characters of one file or variable."""

    place: object
    most_values: int = limits.DOCUMENT_VALUES
    most_bytes: int = limits.DOCUMENT_BYTES
    values: int = 0
    characters: int = 0

    def spend(self, values: int = 0, characters: int = 0) -> None:
        self.values += values
        self.characters += characters
        if self.values > self.most_values:
            excess = f"{self.most_values:,} values"
        elif self.characters > self.most_bytes:
            excess = f"{limits.size(self.most_bytes)} of text"
        else:
            return
        raise OversizedError(
            self.place,
            f"It holds more than {excess}, which is the limit. Each use of an alias or of another "
            "variable counts in full. Remove what edgeprov does not need.",
        )


def read_bytes(file: Path, most_bytes: int = limits.DOCUMENT_BYTES) -> bytes:
    with file.open("rb") as stream:
        content = stream.read(most_bytes + 1)
    require_size(file, len(content), most_bytes)
    return content


def require_size(file: Path, size: int, most_bytes: int = limits.DOCUMENT_BYTES) -> None:
    if size > most_bytes:
        limit = limits.size(most_bytes)
        raise OversizedError(
            file, f"The file is larger than {limit}, which is the limit. Check what it holds."
        )


def read_yaml(file: Path) -> bytes:
    """Return the content of a file that is safe to parse. It may not be valid YAML."""
    content = read_bytes(file)
    check_yaml(content, file)
    return content


def load_json(file: Path, budget: Budget | None = None) -> object:
    """Parse a file. Raises ValueError if it is not JSON."""
    budget = budget or Budget(file)
    content = read_bytes(file, budget.most_bytes)
    budget.spend(values=content.count(b","))
    try:
        value = json.loads(content)
    except RecursionError as error:
        raise OversizedError(file, _TOO_DEEP) from error
    budget.values = 0
    check_value(value, budget)
    return value


@dataclass(frozen=True)
class _Open:
    """A list or a mapping whose end has not been read, with the budget's counts at its start."""

    anchor: str | None
    values: int
    characters: int


def check_yaml(text: str | bytes, place: object) -> None:
    """Measure a document as if each alias were written out. This builds none of its values."""
    try:
        _measure(yaml.parse(text, yaml.CSafeLoader), place)
    except (yaml.YAMLError, UnicodeError) as error:  # The real parser explains any other error.
        if "maximum nesting depth" in str(error):  # libyaml reads ahead, and has its own limit.
            raise OversizedError(place, _TOO_DEEP) from error


def _measure(events: Iterable[yaml.Event], place: object) -> None:
    budget = Budget(place)
    opened: list[_Open] = []
    sizes: dict[str | None, tuple[int, int]] = {}
    for event in events:
        assert event.start_mark
        budget.place = f"{place}:{event.start_mark.line + 1}"
        if isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = (1, len(event.value))
            budget.spend(*sizes[event.anchor])
        elif isinstance(event, yaml.AliasEvent):
            if any(each.anchor == event.anchor for each in opened):
                cause = f"The alias *{event.anchor} makes a value hold itself. Remove it."
                raise OversizedError(budget.place, cause)
            budget.spend(*sizes.get(event.anchor, (1, 0)))
        elif isinstance(event, yaml.CollectionStartEvent):
            if len(opened) == limits.DOCUMENT_DEPTH:
                raise OversizedError(budget.place, _TOO_DEEP)
            opened.append(_Open(event.anchor, budget.values, budget.characters))
            budget.spend(values=1)
        elif isinstance(event, yaml.CollectionEndEvent):
            start = opened.pop()
            values = budget.values - start.values
            sizes[start.anchor] = (values, budget.characters - start.characters)


def check_value(value: object, budget: Budget) -> None:
    """Measure a value that has been parsed. A chain of aliases can nest it deeper than its file."""
    waiting = [(value, 0)]
    while waiting:
        item, depth = waiting.pop()
        if isinstance(item, str):
            budget.spend(characters=len(item))
        elif isinstance(item, dict | list | tuple):
            if depth == limits.DOCUMENT_DEPTH:
                raise OversizedError(budget.place, _TOO_DEEP)
            budget.spend(values=len(item))
            children = item.values() if isinstance(item, dict) else item
            waiting += [(child, depth + 1) for child in children]


def load_yaml(file: Path, loader: type[yaml.SafeLoader] = yaml.SafeLoader) -> object:
    """Parse a file. Raises YAMLError if it is not YAML."""
    try:
        value = yaml.load(read_yaml(file), loader)
    except ValueError as error:  # Python refuses an impossible date, and a very long number.
        raise yaml.YAMLError(str(error)) from error
    check_value(value, Budget(file))
    return value
