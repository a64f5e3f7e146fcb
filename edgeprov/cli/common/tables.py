"""Laying out a table for a terminal of any width. No word is broken."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest

_GAP = 2
_UNBROKEN = re.compile(r"(?<=[0-9]) (?=[A-Za-z°]{1,3}\b)|(?<=\(virtual) |(?<=^class) ")
"""The spaces at which no line ends, such as that between a number and its unit."""
_NO_BREAK = "\N{NO-BREAK SPACE}"


def lines(
    header: Sequence[str], rows: Sequence[Sequence[str]], width: int | None, keys: int = 1
) -> Iterator[str]:
    """Yield a table's lines. With no width, each row is one line.

    If the columns do not fit even when wrapped, they become several tables. Each of those starts
    with the first `keys` columns.
    """
    cells = [[_UNBROKEN.sub(_NO_BREAK, cell) for cell in row] for row in (header, *rows)]
    columns = [list(column) for column in zip_longest(*cells, fillvalue="")]
    for number, part in enumerate(_split(columns, width, keys) if width else [columns]):
        if number:
            yield ""
        widths = _widths(part, width)
        for index, row in enumerate(zip(*part, strict=True)):
            yield from _row_lines(row, widths)
            if index == 0:
                yield "─" * min(_total(widths), width or _total(widths))


def _narrowest(column: Sequence[str]) -> int:
    return max((len(word) for cell in column for word in re.split("[ \n]", cell)), default=0)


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
    widths, narrowest = [max(map(len, each)) for each in columns], [*map(_narrowest, columns)]
    while width and _total(widths) > width:
        if not (flexible := [n for n, least in enumerate(narrowest) if widths[n] > least]):
            break
        widths[max(flexible, key=widths.__getitem__)] -= 1
    return widths


def _row_lines(row: Sequence[str], widths: Sequence[int]) -> Iterator[str]:
    wrapped = (
        textwrap.wrap(cell, width or 1, break_long_words=False, break_on_hyphens=False)
        for cell, width in zip(row, widths, strict=True)
    )
    for parts in zip_longest(*wrapped, fillvalue=""):
        padded = (part.ljust(width) for part, width in zip(parts, widths, strict=True))
        yield (" " * _GAP).join(padded).rstrip().replace(_NO_BREAK, " ")
