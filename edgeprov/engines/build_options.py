"""The options of every engine that is built from source: patches and build flags."""

import shlex
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from edgeprov.builds import patches
from edgeprov.util.fields import LocalPath, OneOrMore, StrictModel, Text, matching

PLAIN_VALUE = r"[\w.,:/+=-]*"
"""What a value may hold if one of upstream's scripts gives it to a shell without quotes."""


def _patch_file(file: Path) -> Path:
    patches.read(file)
    return file


def _split(value: object) -> object:
    return shlex.split(value) if isinstance(value, str) else value


ShellWords = BeforeValidator(_split, json_schema_input_type=list[str] | str)
CmakeFlags = Annotated[
    list[Annotated[Text, matching(r"-D\w+(:\w+)?=.*", "a CMake definition such as -DNAME=ON")]],
    ShellWords,
]


class Patchable(StrictModel):
    patches: Annotated[list[Annotated[LocalPath, AfterValidator(_patch_file)]], OneOrMore] = Field(
        default=[]
    )
    """Patch files for the engine's source, as `git diff` writes them. They are applied in
    order."""
