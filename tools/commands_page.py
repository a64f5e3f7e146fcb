"""The manual's page of commands and flags."""

import inspect
from collections.abc import Iterable

from edgeprov.cli.common import help_text
from edgeprov.cli.common.flags import HELP
from edgeprov.cli.common.registry import Call
from edgeprov.cli.tasks import namespace
from tools import markdown

_INTRODUCTION = """\
Run `edgeprov COMMAND`, or `uv run invoke COMMAND` in a clone. [The controller](controller.md) has
the exit statuses. Invoke's `--dry` works like `--check`."""
_SHARED = list(inspect.signature(Call).parameters.values())[1:]


def page() -> str:
    blocks = [_INTRODUCTION, "## Shared flags", _flags(_SHARED)]
    for purpose, commands in help_text.GROUPS.items():
        blocks.append(f"## {purpose}")
        for name, (_, example) in commands.items():
            blocks += _command(name, example)
    return markdown.page("Commands", "the commands' help", blocks)


def _command(name: str, example: str) -> list[str]:
    body = namespace[name].body
    parameters = list(inspect.signature(body).parameters.values())[1:]
    summary = inspect.getdoc(body) or ""
    if all(each in parameters for each in _SHARED):
        parameters = [each for each in parameters if each not in _SHARED]
        summary += " It takes the [shared flags](#shared-flags)."
    command = f"edgeprov {name} {example}".rstrip()
    flags = _flags(parameters) if parameters else ""
    return [f"### `{name}`", summary, f"```sh\n{command}\n```", flags]


def _flags(parameters: Iterable[inspect.Parameter]) -> str:
    rows = [(f"`{help_text.spelling(each)}`", HELP[each.name]) for each in parameters]
    return markdown.table(("argument", "meaning"), rows)
