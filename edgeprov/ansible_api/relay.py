"""Carrying a task's messages to the command line, without Ansible's masking changing them.

ansible-core 2.22 replaces each value of an encrypted file wherever it occurs, even a digit or a
profile's name. That would make a report unreadable. So edgeprov adopts Ansible's secrets, masks
its messages by its own rules, and writes them in characters that no secret has.
"""

import json
import os
import re
import zlib
from typing import Any

from edgeprov.ansible_api import protocol
from edgeprov.util import masking

try:
    from ansible.module_utils._internal._secrets import _secret_masker
    from ansible.module_utils.secrets import mask_secrets
except ImportError:  # Older releases mask nothing.
    _secret_masker = None

KEY = "\ue100"
"""The key of a task's result that holds the packed report."""
_FIRST = 0xE000
"""The start of Unicode's private use area."""
_PACKED = re.compile("[\ue000-\ue0ff]+")


def has_command_line() -> bool:
    return protocol.RELAYED in os.environ


def adopt_ansibles_secrets() -> None:
    """Register what only Ansible knows, such as a typed password or an earlier task's lookup."""
    for secret in list(_secret_masker._secrets) if _secret_masker else ():
        masking.register_unused(secret)


def pack(value: object) -> str:
    return "".join(chr(_FIRST + byte) for byte in zlib.compress(json.dumps(value).encode()))


def unpack(text: str) -> Any:
    return json.loads(zlib.decompress(bytes(ord(character) - _FIRST for character in text)))


def for_display(masked_text: str) -> str:
    """Pack a progress message only if Ansible would change it, because its own log shows it too."""
    would_change = _secret_masker and mask_secrets(masked_text) != masked_text
    return pack(masked_text) if would_change and has_command_line() else masked_text


def from_display(text: str) -> str:
    def unpacked(found: re.Match[str]) -> str:
        try:
            return str(unpack(found[0]))
        except (zlib.error, ValueError):  # Another task has printed such characters.
            return found[0]

    return _PACKED.sub(unpacked, text)
