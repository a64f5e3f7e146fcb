"""The user's applications, as edgeprov_apps declares them."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from edgeprov.util.fields import StrictModel, Text, absolute, matching


def _stripped(value: object) -> object:
    """Remove the line break with which a folded YAML block ends."""
    return value.strip() if isinstance(value, str) else value


_Command = Annotated[Text, BeforeValidator(_stripped), matching(".+", "a command")]
_Name = Annotated[
    Text,
    matching(
        "[A-Za-z0-9][A-Za-z0-9_-]{0,39}",
        "a name of up to 40 letters, digits, dashes or underscores",
    ),
]


class App(StrictModel):
    # The path need not exist yet, because `sdk` reads the inventory before the app is compiled.
    files: Annotated[Path, AfterValidator(absolute)]
    """A program or a folder on the controller. It becomes the generation's folder apps/NAME."""
    check: _Command | None = None
    """A shell command that must succeed in a new generation, before that goes live."""
    service: _Command | None = None
    """A shell command that runs from each boot on, and is restarted if it exits."""
    stay_up: Annotated[int, Field(ge=1, le=3600)] = 10
    """For how many seconds the service must run after a switch. If it exits sooner, the previous
    generation goes live again."""


Apps = dict[_Name, App]
