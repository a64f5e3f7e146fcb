"""The layout of tables."""

from hypothesis import given
from hypothesis import strategies as st

from edgeprov.cli.common import tables

WORDS = st.lists(st.text("abc_-/(", min_size=1, max_size=25), max_size=6).map(" ".join)


@given(
    st.integers(1, 14).flatmap(lambda n: st.lists(st.tuples(*[WORDS] * n), min_size=2, max_size=4))
)
def test_a_table_fits_and_keeps_every_word_whole(table):
    header, *rows = table
    lines = list(tables.lines(header, rows, width=80))
    assert max(map(len, lines)) <= 80
    shown = {word for line in lines for word in line.split() if "─" not in word}
    assert shown == {word for row in table for cell in row for word in cell.split()}


def test_columns_that_do_not_fit_become_a_second_table_with_the_same_keys():
    header, row = ["board", "median", "memory"], ["a (virtual board)", "1,226 ms", "80 MiB"]
    assert list(tables.lines(header, [row], width=26)) == [
        *("board             median", "─" * 26, "a                 1,226 ms", "(virtual board)"),
        *("", "board              memory", "─" * 25, "a (virtual board)  80 MiB"),
    ]
    assert len(list(tables.lines(header, [row], width=None))) == 3


def test_a_dumb_terminal_gets_the_same_lines(monkeypatch):
    monkeypatch.setenv("TERM", "dumb")
    monkeypatch.setenv("FORCE_COLOR", "1")
    cell = "word " * 20 + "end"
    assert list(tables.lines(["note"], [[cell]], width=None))[2:] == [cell]


def test_a_users_text_stays_text_and_wide_characters_line_up():
    rows = [["温度-01", "[red]:cat:"], ["bench-02", "two\nlines"]]
    assert list(tables.lines(["board", "note"], rows, width=None))[2:] == [
        "温度-01   [red]:cat:",
        "bench-02  two lines",
    ]
