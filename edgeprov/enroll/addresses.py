"""The boards that a user asks to enroll."""

import re
from dataclasses import dataclass

from edgeprov.util.errors import InputError
from edgeprov.util.paths import expand_home

SSH_PORT = 22
_FORM = "[NAME=][USER@]HOST[:PORT]"
NAME = r"\w[\w.-]*"
_ADDRESS = re.compile(
    rf"((?P<name>{NAME})=)?((?P<user>{NAME})@)?"
    rf"((?P<host>{NAME})|\[(?P<ipv6>[0-9a-f:.]+(%\w+)?)\])(:(?P<port>\d{{1,5}}))?",
    re.ASCII | re.IGNORECASE,
)


@dataclass(frozen=True)
class Address:
    """One board's address. A part that the user left out is None."""

    host: str
    port: int | None = None
    user: str | None = None
    name: str | None = None


def parse(text: str) -> list[Address]:
    """Parse addresses that commas or spaces separate, or @FILE, in which # starts a comment."""
    place = "The addresses"
    if text.startswith("@"):
        place = text[1:]
        try:
            content = expand_home(place).read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise InputError(f"{place}: {error.strerror}. Name a file of addresses.") from error
        text = re.sub("#.*", "", content)
    addresses = [_one(word, place) for word in text.replace(",", " ").split()]
    if not addresses:
        raise InputError(f"{place}: No address was given. Write each as {_FORM}.")
    return list(dict.fromkeys(addresses))


def _one(word: str, place: str) -> Address:
    found = _ADDRESS.fullmatch(word)
    port = int(found["port"]) if found and found["port"] else None
    if not found or (port is not None and not 0 < port < 65536):
        advice = "An IPv6 HOST goes in brackets, and a file must be UTF-8."
        raise InputError(f"{place}: {word!r} is not {_FORM}. {advice}")
    return Address(found["host"] or found["ipv6"], port, found["user"], found["name"])
