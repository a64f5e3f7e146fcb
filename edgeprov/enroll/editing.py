"""Changing an inventory file by lines, so that all else in it stays as the user wrote it."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

import yaml

from edgeprov.config.host import BOARDS
from edgeprov.drafts import draft_of
from edgeprov.errors import EdgeprovError

Variables = Mapping[str, str | int]

_YAML = (".yml", ".yaml")
_STEP = 2


def file_for_new_hosts(inventory: Path) -> Path:
    if not inventory.is_dir():
        return inventory
    files = [p for p in sorted(inventory.iterdir()) if p.suffix in (*_YAML, ".ini", "")]
    group = re.compile(rf"^\s*({BOARDS}:|\[{BOARDS}\])", re.MULTILINE)
    with_group = (file for file in files if file.is_file() and group.search(_read(file)))
    return next(with_group, inventory / "hosts.yml")


def add(file: Path, host: str, variables: Variables) -> None:
    """Add a host to the group of boards, or these variables to one that the file has."""
    text = _read(file) if file.exists() else ""
    newline = "\r\n" if "\r\n" in text else "\n"
    lines = text.splitlines(keepends=True)
    if lines and not text.endswith("\n"):
        lines[-1] += newline
    if file.suffix in _YAML:
        at, added = _yaml_insertion(file, lines, host, variables)
    else:  # A section may be repeated, and a host's lines are merged.
        words = [host, *(f"{name}={shlex.quote(str(value))}" for name, value in variables.items())]
        sections = re.findall(r"^\s*\[(.*?)\]", text, re.MULTILINE)
        heading = [] if sections[-1:] == [BOARDS] else ["", f"[{BOARDS}]"]
        at, added = len(lines), [*heading, " ".join(words)]
    lines[at:at] = [line + newline for line in added]
    _write(file, "".join(lines))


def replace(place: str, old: str, new: str) -> None:
    """At FILE:LINE alone, since a clone's line has the same text."""
    name, _, number = place.rpartition(":")
    lines = _read(Path(name)).splitlines(keepends=True) if number.isdecimal() else []
    if not lines or old not in lines[int(number) - 1]:
        raise EdgeprovError(f"{place} cannot be edited. Put this there yourself: {new}")
    lines[int(number) - 1] = lines[int(number) - 1].replace(old, new)
    _write(Path(name), "".join(lines))


def _yaml_insertion(
    file: Path, lines: list[str], host: str, variables: Variables
) -> tuple[int, list[str]]:
    """The deepest of group, `hosts` and host that exists gets the rest as its last child."""
    root = yaml.compose("".join(lines))
    entries = {path: (key, value) for path, key, value in _entries(root, ())}
    present = [
        (depth, entry)
        for depth, tail in enumerate([(BOARDS,), (BOARDS, "hosts"), ("hosts", host)], start=1)
        for path, entry in entries.items()
        if path[-len(tail) :] == tail
    ]
    depth, (key, value) = present[-1] if present else (0, (None, root))
    headings = [f"{_scalar(name)}:" for name in (BOARDS, "hosts", host)[depth:]]
    added = [" " * _STEP * level + heading for level, heading in enumerate(headings)]
    added += [f"{' ' * _STEP * len(headings)}{k}: {_scalar(v)}" for k, v in variables.items()]

    is_block = isinstance(value, yaml.MappingNode) and not value.flow_style
    if ("plugin",) in entries or not (is_block or value is None or value.value == ""):
        text = "\n".join(added)
        raise EdgeprovError(f"{file} is not laid out in lines there. Add this yourself:\n{text}")
    if key is None:
        return len(lines), added
    own = key.start_mark.column
    indent = value.value[0][0].start_mark.column if value and is_block else own + _STEP
    at = key.start_mark.line + 1
    for number in range(at, len(lines)):
        if (content := lines[number].lstrip()) and not content.startswith("#"):
            if len(lines[number]) - len(content) <= own:
                break
            at = number + 1
    return at, [" " * indent + line for line in added]


def _entries(
    node: yaml.Node | None, path: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], yaml.Node, yaml.Node]]:
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        yield (inner := (*path, str(key.value))), key, value
        yield from _entries(value, inner)


def _scalar(value: str | int) -> str:
    """In quotes, if YAML would read it as something else."""
    plain = re.fullmatch(r"\w[\w ./+=-]*", str(value)) and yaml.safe_load(str(value)) == value
    return str(value) if plain else json.dumps(value, ensure_ascii=False)


def _read(file: Path) -> str:
    return file.read_bytes().decode(errors="surrogateescape")


def _write(file: Path, text: str) -> None:
    with draft_of(file.resolve()) as draft:
        draft.write_bytes(text.encode(errors="surrogateescape"))
