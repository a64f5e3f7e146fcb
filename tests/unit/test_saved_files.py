"""Files as editors really save them. Each gives the same result as a clean one."""

import codecs
import hashlib

import pytest
from ansible.parsing.dataloader import DataLoader

from edgeprov.ansible_api.inventory import read_file
from edgeprov.ansible_api.variables import read_host
from edgeprov.builds import patches
from edgeprov.enroll.addresses import Address, parse
from edgeprov.util.errors import InputError

SAVED = {
    "plain": lambda text: text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "BOM": lambda text: codecs.BOM_UTF8 + text.encode(),
    "BOM, CRLF, blank": lambda text: f"\ufeff{text}\n".replace("\n", "\r\n").encode(),
}
ANY_EDITOR = pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)

ONE_LINE = "all: {hosts: {one: {edgeprov_env: {É: 8, A: 010, B: 0x8, C: -1_000, D: 12:30}}}}\n"
BLOCKS = """\
# 温度 010
all:
  hosts:
    one:
      mask: 0xF0
      shared: &shared {E: 0b11}
      other: !unsafe "{{ 9 }}"
      edgeprov_env:
        <<: *shared
        A: &first 010  # 8
        B: *first
        C: "{{ mask }}"
        D: "{{ mask + 1 }}"
        F: !!int 0x10
"""
PATCH = "--- a/text\n+++ b/text\n@@ -1,2 +1,2 @@\n first\n-old\n+new\n"


def environment_in(file):
    host = read_host(read_file(file)["one"], DataLoader())
    return {name: str(value) for name, value in host.variables["edgeprov_env"].value.items()}


@ANY_EDITOR
@pytest.mark.parametrize(
    ("text", "written"),
    [
        (ONE_LINE, {"É": "8", "A": "010", "B": "0x8", "C": "-1_000", "D": "12:30"}),
        (BLOCKS, {"A": "010", "B": "010", "C": "0xF0", "D": "241", "E": "0b11", "F": "0x10"}),
    ],
    ids=["one line", "blocks"],
)
def test_a_whole_number_in_yaml_stays_as_written(tmp_path, save, text, written):
    file = tmp_path / "hosts.yml"
    file.write_bytes(save(text))
    assert environment_in(file) == written


def test_a_number_is_not_taken_for_an_equal_one_in_its_anchor(tmp_path):
    file = tmp_path / "hosts.yml"
    file.write_text("all: {hosts: {one: {edgeprov_env: {A: &8 010, B: &next\n  0x1F}}}}\n")
    assert environment_in(file) == {"A": "010", "B": "0x1F"}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_whole_number_in_ini_stays_as_written(tmp_path, newline):
    file = tmp_path / "hosts.ini"
    variables = """mask=0xF0 edgeprov_env='{"A": 1_000, "B": "{{ mask }}", "C": -0x2, "D": 7}'"""
    file.write_text(f"[boards]\n\none {variables}\n", newline=newline)
    assert environment_in(file) == {"A": "1_000", "B": "0xF0", "C": "-0x2", "D": "7"}


@pytest.mark.parametrize(
    "save", [*SAVED.values(), lambda text: text.encode("gbk")], ids=[*SAVED, "GBK"]
)
def test_a_list_of_addresses_may_have_any_comment(tmp_path, save):
    file = tmp_path / "list.txt"
    file.write_bytes(save("rock@bench-01  # 实验室\n\ntwo=bench-02:2222\n"))
    assert parse(f"@{file}") == [
        Address("bench-01", user="rock"),
        Address("bench-02", port=2222, name="two"),
    ]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_a_list_of_addresses_in_utf_16_is_refused_with_the_fix(tmp_path, encoding):
    file = tmp_path / "list.txt"
    file.write_text("rock@bench-01\r\n", encoding)
    with pytest.raises(InputError, match=r"list\.txt.* UTF-8"):
        parse(f"@{file}")


@ANY_EDITOR
def test_a_patch_has_the_same_pin(tmp_path, save):
    file = tmp_path / "fix.patch"
    file.write_bytes(save(PATCH))
    assert patches.pins([file]) == [f"sha256:{hashlib.sha256(PATCH.encode()).hexdigest()}"]


def test_a_patch_keeps_the_line_ends_and_the_encoding_of_its_source(tmp_path):
    (tmp_path / "text").write_bytes(b"caf\xe9\r\nold\r\n")
    file = tmp_path / "fix.patch"
    file.write_bytes(b"--- a/text\n+++ b/text\n@@ -1,2 +1,2 @@\n caf\xe9\r\n-old\r\n+new\r\n")
    patches.apply([file], tmp_path)
    assert (tmp_path / "text").read_bytes() == b"caf\xe9\r\nnew\r\n"
