"""The `enroll` task's output."""

import json

from edgeprov.cli import display
from edgeprov.enroll import addresses
from edgeprov.enroll.enrolment import Enrolment


def run(enrolment: Enrolment, text: str, ask_vault_pass: bool, dry: bool, as_json: bool) -> int:
    boards = enrolment.run(addresses.parse(text), ask_vault_pass, dry)
    if as_json:
        entries = [board.model_dump() for board in boards]
        print(json.dumps({"version": 1, "check": dry, "boards": entries}, indent=2))
    else:
        for board in boards:
            done = f"enrolled, and fits the profile {board.profile}"
            state = (
                "would be enrolled" if dry else done if board.changed else "was enrolled already"
            )
            lines = [f"{board.status}: {board.error}" if board.error else state, *board.notes]
            display.show_lines(board.label, lines)
    return int(any(board.error for board in boards))
