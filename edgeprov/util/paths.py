"""Paths on the controller."""

import os
import sysconfig
from pathlib import Path

import platformdirs

from edgeprov.util.errors import InputError


class UnknownUserError(InputError, ValueError):
    """This is also a ValueError, so that pydantic reports it with the variable's name."""


def expand_home(path: str | Path) -> Path:
    """Replace a leading ~ or ~USER by that home folder."""
    try:
        return Path(path).expanduser()
    except RuntimeError as error:
        name = Path(path).parts[0].removeprefix("~")
        raise UnknownUserError(
            f"{path}: There is no user {name!r}. For a folder in your own home, write ~/{name}"
        ) from error


def cache_folder() -> Path:
    """Return the folder of the user's cache."""
    chosen = os.environ.get("EDGEPROV_CACHE") or platformdirs.user_cache_dir("edgeprov")
    return expand_home(chosen).absolute()


def program_search_path() -> str:
    """Return PATH, with the folder of the programs that were installed with edgeprov in front."""
    return os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
