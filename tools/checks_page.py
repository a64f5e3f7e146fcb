"""The manual's page of the checks of `doctor`."""

import inspect
from collections.abc import Mapping

from edgeprov.doctor import checks, driver_files, user_space
from tools import markdown

_INTRODUCTION = """\
[`doctor`](troubleshooting.md) runs the checks that apply to a board, in this order. The first
`broken` check of the GPU or the NPU skips the rest of its table."""
_SECTIONS: dict[str, Mapping[str, object]] = {
    "The board": checks.BOARD,
    "The GPU": checks.GPU,
    "The NPU": checks.NPU,
    "What those checks have not reported": {
        "drivers' files": driver_files.other_bad_files,
        "test program": user_space.other_hang,
    },
    "The rest of the board": checks.INDEPENDENT,
}


def page() -> str:
    blocks = [_INTRODUCTION]
    for heading, chain in _SECTIONS.items():
        rows = [(name, _purpose(name, check)) for name, check in chain.items()]
        blocks += [f"## {heading}", markdown.table(("check", "purpose"), rows)]
    return markdown.page("The checks of doctor", "the checks' docstrings", blocks)


def _purpose(name: str, check: object) -> str:
    if text := inspect.getdoc(check):
        return text
    raise ValueError(f"The check {name!r} has no docstring. Say there what it finds.")
