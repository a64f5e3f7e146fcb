"""The parts of Markdown that the generated pages share."""

from collections.abc import Iterable, Sequence


def page(title: str, source: str, blocks: Iterable[str]) -> str:
    """Join a page's paragraphs, headings and tables. `source` says where their text is."""
    notice = f"<!-- Written by `python -m tools.generate`, from {source}. -->"
    return "\n\n".join([f"# {title}", notice, *filter(None, blocks)]) + "\n"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")
