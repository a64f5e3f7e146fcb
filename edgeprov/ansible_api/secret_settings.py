"""Deciding which of a host's vaulted values are secrets, and registering those.

A vault may hold a whole file of variables. A harmless setting in it, such as a profile's name, must
stay readable.
"""

from collections.abc import Iterator

from edgeprov.ansible_api.vault import Trace
from edgeprov.util import masking

_GIVEN_TO_PROGRAMS = ("_env", "_apps", "_power_cycle", "_worker", "_build_flags")
"""The ends of the names of the variables that can hold a password or a token."""


def register(key: str, value: object, trace: Trace) -> None:
    """Register what one rendered variable has read from the vaults."""
    items = list(_items(value))
    masking.allow(name for name, _ in items)
    if key.endswith(_GIVEN_TO_PROGRAMS):
        settings = [text for name, text in items if (key, name) == ("edgeprov_apps", "files")]
        plain_text = trace.plain_text
        for secret, template in trace.secrets.items():
            masking.register(secret, public=f"{template} {plain_text}")
    else:
        settings = [text for _, text in items if "://" not in text]  # A path may be a token too.
        for secret in trace.secrets:
            masking.register_unused(secret)
    masking.allow(text for text in settings if not any(it in text for it in trace.decrypted))


def _items(value: object, name: str = "") -> Iterator[tuple[str, str]]:
    """Yield each plain value as text, with the key that it has."""
    if isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, dict):
                yield key, ""
            yield from _items(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from _items(item, name)
    else:
        yield name, str(value)
