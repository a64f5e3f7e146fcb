"""The help text of each flag, and the parsing of flags' values."""

from edgeprov.util.errors import InputError

HELP = {
    "inventory": "An Ansible inventory: a file or a folder. Default: inventory",
    "board": "A host, or a profile. A profile selects its real boards, or else its virtual ones",
    "limit": "An Ansible host pattern. Each of its parts must match a host or a group",
    "extra_vars": "Override variables: NAME=VALUE, YAML, JSON or @FILE. May be repeated",
    "verbose": "Also show each script, command and reply",
    "json": "Print one JSON document on standard output. Progress goes to standard error",
    "check": "Change nothing, and show what would change",
    "diff": "Show the text of what changes",
    "tags": "build only makes the builds that the changes need. deploy only deploys cached ones",
    "offline": "Do not connect to any board",
    "retry": "Build again what failed to compile. provision selects only the boards that failed",
    "reboot": "Reboot each board at the end, and repeat its smoke tests",
    "verify": "Hash the board's files, even if their sizes and times have not changed",
    "locked": "Refuse anything that differs from edgeprov.lock",
    "bundle": "Take every build from this file of `edgeprov bundle`",
    "file": "The file to write",
    "to": "A generation's id, or its first 4 or more digits. Default: the previous generation",
    "days": "Keep in the cache what was used within this many days. Default: 30",
    "program": "A program or a script on this machine",
    "args": "The program's arguments, quoted as for a shell. Nothing in them is expanded",
    "send": "A file or a folder to put beside the program. May be given several times",
    "timeout": "Stop the program after this many seconds. Default: 3600",
    "output": "Where the result goes. Default: in results/",
    "fix": "Apply the safe fixes, and show each first. With --check, only show them",
    "engine": "Use only these engines. Separate several with commas. Default: all",
    "model": "Use these declared models in place of each engine's own. Separate with commas",
    "model_file": "Try this .onnx or .tflite file. Short form: edgeprov bench FILE",
    "profile": "Also list the slowest layers or kernels",
    "runs": "How many inferences are timed, rounded up to a multiple of 5. Default: 100",
    "warmup": "How many inferences after each process's first are not counted. Default: 5",
    "cores": "big, little, all, or numbers such as 4-5. Default: the engine's, or else big",
    "cooldown": "The most seconds to wait for the chip to cool before a round. Default: 30",
    "against": "Exit 1 if slower than this: a run's number, last, or a file of bench --json",
    "tolerance": "The percentage by which a result may be slower, beyond the noise. Default: 10",
    "csv": "Also write this CSV file",
    "junit": "Also write this JUnit XML file",
    "budget": "Try no more settings of an engine after this many seconds. Default: 600",
    "inputs": "A folder of pictures or .npy files to check accuracy on. Default: built-in ones",
    "kernels_only": "Try no settings, and only keep the compiled kernels for identical boards",
    "ask_become_pass": "Ask for the boards' sudo password. A run with nothing to do needs none",
    "ask_vault_pass": "Ask for the Vault password. ANSIBLE_VAULT_PASSWORD_FILE works too",
    "addresses": "[NAME=][USER@]HOST[:PORT], with commas between several, or @FILE",
    "user": "The login user, for addresses that name none. Default: root",
    "key": "The SSH key to install. Default: id_ed25519, id_ecdsa or id_rsa in ~/.ssh",
    "accept_new_key": "Replace a pinned host key, for example after reflashing",
    "folder": "The folder to write",
}
REPEATABLE = ["send", "extra_vars"]

_MOST_DIGITS = 20


def listed(text: str) -> list[str]:
    """Split names that commas separate, in any letter case."""
    return list(dict.fromkeys(text.lower().replace(",", " ").split()))


def refuse_blank(flag: str, text: str | None) -> None:
    """Refuse an empty value. An unset variable in a CI script must not mean the same as no flag."""
    if text is not None and not text.strip():
        raise InputError(f"--{flag}: The value is empty. Give one, or leave the flag out.")


def whole_number(flag: str, text: str, least: int, most: int = 10**9) -> int:
    """Parse a number. Invoke's own conversion would end in a traceback."""
    digits = text.strip()
    if digits.isdecimal() and (len(digits) > _MOST_DIGITS or int(digits) > most):
        raise InputError(f"--{flag}: {digits[:_MOST_DIGITS]} is more than the limit of {most}.")
    if not (digits.isdecimal() and int(digits) >= least):
        raise InputError(f"--{flag}: {text!r} is not a whole number from {least} up.")
    return int(digits)
