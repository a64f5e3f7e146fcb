"""Logging how far a long build has come."""

import logging
import re
from collections.abc import Callable

logger = logging.getLogger(__name__)

_STEPS = 20
_MARK = re.compile(r"^\[ *([0-9]+)(?:%|/([1-9][0-9]*))\] ", re.MULTILINE)
"""Make starts a line with [ 45%], and Ninja with [12/300]."""
_TAIL_CHARACTERS = 4096


def of_make() -> Callable[[str], None]:
    """Return a function that watches the output of CMake's build tools."""
    step_shown = 0

    def watch(output: str) -> None:
        nonlocal step_shown
        if marks := _MARK.findall(output[-_TAIL_CHARACTERS:]):
            done, total = marks[-1]
            percent = 100 * int(done) // int(total or 100)
            if (step := percent * _STEPS // 100) != step_shown:
                step_shown = step
                logger.info("compiling, %d%% done", percent)

    return watch
