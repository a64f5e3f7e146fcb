"""Host keys that are pinned in the inventory, so that the whole team trusts the same ones."""

import base64
import hashlib
import shlex
from pathlib import Path
from typing import Annotated

from edgeprov import hashing
from edgeprov.config.fields import Text, matching
from edgeprov.drafts import draft_of

HostKey = Annotated[
    Text, matching(r"[a-z][\w@.-]+ [A-Za-z0-9+/]+=*( .*)?", "a public key: ssh-ed25519 AAAA...")
]

_ALIAS = "pinned"


def fingerprint(key: str) -> str:
    """As ssh shows it."""
    digest = hashlib.sha256(base64.b64decode(key.split()[1])).digest()
    return f"SHA256:{base64.b64encode(digest).decode().rstrip('=')}"


def ssh_arguments(key: str, folder: Path) -> str:
    """With these first on its command line, ssh accepts that key alone."""
    file = folder / hashing.fingerprint(key)
    folder.mkdir(parents=True, exist_ok=True)
    with draft_of(file) as draft:  # Clones' runs share the file.
        draft.chmod(0o600)
        draft.write_text(f"{_ALIAS} {key}\n")
    options = {
        "HostKeyAlias": _ALIAS,
        "UserKnownHostsFile": '"' + str(file).replace("%", "%%") + '"',
        "GlobalKnownHostsFile": "/dev/null",
        "StrictHostKeyChecking": "yes",
        "CheckHostIP": "no",
        "UpdateHostKeys": "no",
    }
    return shlex.join(word for name, value in options.items() for word in ("-o", f"{name}={value}"))


def refusal(host: str, inventory: str) -> str:
    usual = Path(inventory).absolute() == Path("inventory").absolute()
    command = ["edgeprov", "enroll", host, "--accept-new-key"]
    command += [] if usual else ["--inventory", inventory]
    return (
        "its host key is not the pinned one, so this may be another machine. If the board was "
        f"reflashed, run: {shlex.join(command)}"
    )
