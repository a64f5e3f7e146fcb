"""Text that the user may see on the terminal, and that no log, page or support file may keep.

That is what users give to their programs, and what those programs print. It may hold a secret that
edgeprov does not know, so the text is left out whole.
"""

import re
from collections.abc import Iterable

from edgeprov.util import masking

_MARK = "  > "
_QUOTE = re.compile(rf"(?:\n *{_MARK}.*)+")


class PrivateArgument(str):
    """An argument of a board's script that the transcript leaves out."""


def quote(heading: str, lines: Iterable[str]) -> str:
    """Make a message of a heading, and of private lines such as a program's output.

    Messages travel through Ansible as plain text, so each private line starts with a mark.
    """
    private_lines = masking.mask_end_of_output("\n".join(lines)).splitlines()
    return "\n".join([heading, *(_MARK + line for line in private_lines)])


def without_quotes(message: str) -> str:
    return _QUOTE.sub("\n  (The quoted lines are left out.)", message)
