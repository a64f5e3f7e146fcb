"""Faults in what users wrote, gathered so that all are reported at once."""

import reprlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel, ValidationError

from edgeprov.config.fields import Strict, suggest
from edgeprov.errors import InputError

_HOSTS_NAMED = 3


@dataclass(frozen=True)
class Problem:
    place: str
    """The file, with the line where that is known."""
    key: str
    cause: str
    host: str = ""


class InvalidLabError(InputError):
    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        # A fault in a group's variables is one fault, however many hosts inherit it.
        hosts: dict[Problem, list[str]] = defaultdict(list)
        for problem in self.problems:
            hosts[replace(problem, host="")] += [problem.host] if problem.host else []
        lines = [
            ": ".join(filter(None, [problem.place, _name_hosts(names), problem.key, problem.cause]))
            for problem, names in hosts.items()
        ]
        count = "1 problem" if len(lines) == 1 else f"{len(lines)} problems"
        super().__init__("\n  ".join([f"the lab has {count}; nothing was changed.", *lines]))


def _name_hosts(names: list[str]) -> str:
    more = len(names) - _HOSTS_NAMED
    listed = ", ".join(names[:_HOSTS_NAMED]) + (f" and {more} more" if more > 0 else "")
    return listed and f"host{'s' * (len(names) > 1)} {listed}"


def explain(error: ValidationError) -> Iterator[tuple[str, str, str]]:
    """For each fault: the field, the path within its value, and the cause."""
    for fault in error.errors():
        field, *within = fault["loc"] or ("",)
        path = "".join(
            f"[{step}]" if isinstance(step, int) else f".{step}"
            for step in within
            if not str(step).startswith(("<", "["))  # The tags of unions, and "[key]".
        )
        yield str(field), path, _cause(fault)


def _cause(fault: Any) -> str:
    match fault["type"]:
        case "value_error":
            return str(fault["ctx"]["error"])
        case "missing":
            return "is required; add it"
        case "extra_forbidden":
            key = str(fault["loc"][-1])
            nearest = suggest(key, set(_field_names(Strict)) - {key})
            return f"unknown key; {f'did you mean {nearest}?' if nearest else 'remove it'}"
    wanted = fault["msg"].removeprefix("Input ").split(", unable to")[0]
    return f"{wanted[0].lower()}{wanted[1:]} (it is {reprlib.repr(fault['input'])})"


def _field_names(model: type[BaseModel]) -> Iterator[str]:
    yield from model.model_fields
    for subclass in model.__subclasses__():
        yield from _field_names(subclass)
