"""Mistakes in what users wrote. They are collected, so that all are reported at once."""

import reprlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError

from edgeprov.util import masking
from edgeprov.util.errors import InputError
from edgeprov.util.fields import suggest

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
        # A mistake in a group's variables is reported once, however many hosts inherit it.
        hosts: dict[Problem, list[str]] = defaultdict(list)
        for problem in self.problems:
            names = hosts[replace(problem, host="")]
            if problem.host:
                names.append(problem.host)
        lines = [
            ": ".join(filter(None, [problem.place, _name_hosts(names), problem.key, problem.cause]))
            for problem, names in hosts.items()
        ]
        count = "1 problem" if len(lines) == 1 else f"{len(lines)} problems"
        super().__init__("\n  ".join([f"The lab has {count}. Nothing was changed.", *lines]))


def _name_hosts(names: list[str]) -> str:
    more = len(names) - _HOSTS_NAMED
    listed = ", ".join(names[:_HOSTS_NAMED]) + (f" and {more} more" if more > 0 else "")
    if len(names) > 1:
        return f"hosts {listed}"
    return f"host {listed}" if names else ""


def explain(error: ValidationError) -> Iterator[tuple[str, str, str]]:
    """Yield each of pydantic's errors as the field, the path within its value, and the cause."""
    for detail in error.errors():
        field, *within = detail["loc"] or ("",)
        path = "".join(
            f"[{step}]" if isinstance(step, int) else f".{step}"
            for step in within
            if not str(step).startswith(("<", "["))  # The tags of unions, and "[key]".
        )
        yield str(field), path, _cause(detail)


def _cause(detail: Any) -> str:
    match detail["type"]:
        case "value_error":
            return str(detail["ctx"]["error"])
        case "missing":
            return "This is required. Add it."
        case "extra_forbidden":
            keys = detail["input"].valid_keys
            nearest = suggest(str(detail["loc"][-1]), keys)
            advice = f"Did you mean {nearest}?" if nearest else f"The keys are: {', '.join(keys)}."
            return f"There is no such key. {advice}"
        case "path_type":
            wanted = "The value should be the path of one file or folder"
        case "model_type" | "dict_type":
            wanted = "The value should be a mapping of keys to values"
        case _:
            wanted = detail["msg"].replace("Input should", "The value should")
    wanted = wanted.split(", unable to")[0].removesuffix(".")
    given = masking.mask_all(detail["input"])  # A secret that is cut short would not be masked.
    return f"{wanted}. It is {reprlib.repr(given)}."
