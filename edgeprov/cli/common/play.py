"""Running a playbook with a progress display."""

from edgeprov.ansible_api import idle_boards, playbook
from edgeprov.ansible_api.inventory import Lab
from edgeprov.ansible_api.playbook import PlayOptions
from edgeprov.cli.common.display import progress
from edgeprov.results.report import Outcome, Report

CHECK = PlayOptions(check=True)


def outcomes(name: str, lab: Lab, options: PlayOptions) -> dict[str, Outcome]:
    """Run a playbook, and return each board's outcome. Idle boards are not provisioned."""
    if not lab.boards:
        return {}
    arguments = playbook.ask_for_arguments(lab, options)  # Prompts must come before the spinner.
    with progress("Probing the boards") as show_stage:
        found = idle_boards.find(lab) if name == "provision" else {}
        if (rest := lab.filtered(lambda board: board.name not in found)).boards:
            show_stage("Starting Ansible")
            rest = playbook.knowing(rest, found) if found else rest
            found |= playbook.run(name, rest, options, arguments, on_task=show_stage)
    return {board.name: found[board.name] for board in lab.boards}


def report(name: str, lab: Lab, options: PlayOptions) -> Report:
    """Run a playbook, and return the report of all boards."""
    return Report.merged(list(outcomes(name, lab, options).values()), options.check)
