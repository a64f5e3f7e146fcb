"""Turning an exception into a message. A bug's traceback goes to a log file."""

import os
import traceback
from datetime import datetime
from importlib.metadata import version

from edgeprov.util import masking
from edgeprov.util.errors import EdgeprovError
from edgeprov.util.paths import cache_folder


def message_for(error: Exception) -> str:
    """Return the message that the user sees for any exception, with secrets masked."""
    is_expected = isinstance(error, EdgeprovError | OSError)
    return masking.mask(str(error) if is_expected else _report_bug(error))


def _report_bug(error: Exception) -> str:
    """Write the whole traceback to a log, and return a message that names the log."""
    summary = f"This is a bug in edgeprov {version('edgeprov')}: {error!r}"
    trace = masking.mask("".join(traceback.format_exception(error)))
    try:
        log = cache_folder() / f"logs/bug-{datetime.now():%Y%m%d-%H%M%S}-{os.getpid()}.log"
        log.parent.mkdir(parents=True, exist_ok=True)
        log.touch(mode=0o600)
        log.write_text(masking.without_quotes(trace), errors="backslashreplace")
    except (OSError, EdgeprovError):
        return f"{summary}\n{trace}"
    return f"{summary}\nPlease report it, with the traceback in {log}"
