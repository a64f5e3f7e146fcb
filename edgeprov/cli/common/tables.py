"""Fitting a table to a terminal of any width. rich draws it, but would cut words to make it fit."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

_GAP = 2
_UNBROKEN = re.compile(r"(?<=[0-9]) (?=[A-Za-z°]{1,3}\b)|(?<=\(virtual) |(?<=^class) ")
"""The spaces at which no line ends, such as that between a number and its unit."""
_NO_BREAK = "\N{BRAILLE PATTERN BLANK}"
"""Stands for such a space. rich ends a line even at a no-break space."""


def lines(
    header: Sequence[str], rows: Sequence[Sequence[str]], width: int | None, keys: int = 1
) -> Iterator[str]:
    """Yield a table's lines. With no width, each row is one line.

    If the columns do not fit even when wrapped, they become several tables. Each of those starts
    with the first `keys` columns.
    """
    cells = [[_one_line(cell) for cell in row] for row in (header, *rows)]
    columns = [list(column) for column in zip_longest(*cells, fillvalue="")]
    for number, part in enumerate(_split(columns, width, keys) if width else [columns]):
        if number:
            yield ""
        yield from _drawn(part, _widths(part, width))


def _one_line(cell: str) -> str:
    return _UNBROKEN.sub(_NO_BREAK, " ".join(cell.split()))


def _narrowest(column: Sequence[str]) -> int:
    return max((cell_len(word) for cell in column for word in cell.split()), default=0)


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + _GAP * (len(widths) - 1)


def _split(columns: list[list[str]], width: int, keys: int) -> list[list[list[str]]]:
    parts = [columns[:keys]]
    for column in columns[keys:]:
        fits = _total([*map(_narrowest, [*parts[-1], column])]) <= width
        if not fits and len(parts[-1]) > keys:
            parts.append(columns[:keys])
        parts[-1].append(column)
    return parts


def _widths(columns: Sequence[Sequence[str]], width: int | None) -> list[int]:
    """Narrow the widest column that can wrap, until the table fits."""
    widths = [max(map(cell_len, column)) for column in columns]
    narrowest = [_narrowest(column) for column in columns]
    while width and _total(widths) > width:
        flexible = [n for n, least in enumerate(narrowest) if widths[n] > least]
        if not flexible:
            break
        widths[max(flexible, key=widths.__getitem__)] -= 1
    return widths


def _drawn(columns: Sequence[Sequence[str]], widths: Sequence[int]) -> Iterator[str]:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for column, width in zip(columns, widths, strict=True):
        table.add_column(Text(column[0]), width=width)
    for row in zip(*(column[1:] for column in columns), strict=True):
        table.add_row(*map(Text, row))
    console = Console(width=_total(widths) or 1, force_terminal=False)  # TERM=dumb would mean 80.
    for segments in console.render_lines(table):
        yield "".join(segment.text for segment in segments).rstrip().replace(_NO_BREAK, " ")
