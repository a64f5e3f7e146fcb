"""`--extra-vars`, in the three forms that ansible-playbook takes."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.splitter import parse_kv

from edgeprov.util import documents
from edgeprov.util.documents import OversizedError
from edgeprov.util.errors import InputError
from edgeprov.util.paths import expand_home

ORIGIN = "--extra-vars"
_FORMS = "Give NAME=VALUE, a mapping in YAML or JSON, or @FILE."


def as_file(text: str) -> bytes:
    """Return the content of a file of variables that means the same. A vault stays encrypted."""
    text = text.strip()
    if text.startswith("@"):
        if not (file := expand_home(text[1:])).is_file():
            raise InputError(f"{ORIGIN}: There is no file {file}.")
        return documents.read_bytes(file)
    if text.startswith(("{", "[")):
        return text.encode()
    try:
        pairs = parse_kv(text)
    except AnsibleError as error:
        raise InputError(f"{ORIGIN}: A quote or a brace is not closed. {_FORMS}") from error
    if not pairs or "_raw_params" in pairs:  # The message must not repeat a secret.
        raise InputError(f"{ORIGIN}: A word has no '='. {_FORMS} Quote a value that has spaces.")
    return json.dumps(pairs, ensure_ascii=False).encode()


def read(text: str, scratch_file: Path, loader: DataLoader) -> Mapping[str, Any]:
    """Read the variables with Ansible's loader, which decrypts them and allows templates."""
    file = expand_home(text.strip()[1:]) if text.strip().startswith("@") else scratch_file
    if file is scratch_file:
        file.write_bytes(as_file(text))
    try:
        variables = loader.load_from_file(str(file.absolute()), trusted_as_template=True)
    except OversizedError as error:
        raise InputError(f"{ORIGIN}: {error.cause if file is scratch_file else error}") from error
    except AnsibleError as error:
        raise InputError(f"{ORIGIN}: {error.message}") from error
    if not isinstance(variables, Mapping):
        raise InputError(f"{ORIGIN}: The value is not a mapping of variables. {_FORMS}")
    return variables
