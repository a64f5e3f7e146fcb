"""Encrypting with Ansible Vault, and reading all that a lab's commands have written."""

import textwrap
import zipfile

from ansible.parsing.vault import VaultLib, VaultSecret

PASSWORD = "open sesame"


def encrypted(text):
    return VaultLib().encrypt(text, VaultSecret(PASSWORD.encode())).decode()


def inline(name, text):
    """Return the YAML of one encrypted variable."""
    return f"{name}: !vault |\n{textwrap.indent(encrypted(text), '  ')}"


def unlock(lab):
    (lab.folder / "password").write_text(PASSWORD)
    lab.env["ANSIBLE_VAULT_PASSWORD_FILE"] = str(lab.folder / "password")


def log_files(lab):
    return sorted(file for file in (lab.cache.root / "logs").rglob("*") if file.is_file())


def members(support_file):
    with zipfile.ZipFile(support_file) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}
