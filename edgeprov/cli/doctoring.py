"""The tasks that examine a board as it is: doctor and smoke."""

from edgeprov.cli import display, playbook
from edgeprov.config.inventory import Lab
from edgeprov.report import BoardReport, Report, told
from edgeprov.steps.doctoring import Order


def doctor(lab: Lab, options: playbook.Options, fix: bool, as_json: bool) -> int:
    report = playbook.report(lab, options.ordering(Order(fix=fix)), "doctor")
    return display.conclude(report, as_json, _show)


def smoke(lab: Lab, options: playbook.Options, as_json: bool) -> int:
    show = display.show_upkeep if options.check else display.show_verdicts
    return display.conclude(playbook.report(lab, options, "smoke"), as_json, show)


def _show(report: Report) -> None:
    for board in report.boards:
        print(board.label)
        if board.findings:
            rows = [[each.state, each.link, each.text] for each in board.findings]
            display.show_table(["state", "link", "found"], rows)
        print(*_advice(board, report.check), "", sep="\n")


def _advice(board: BoardReport, check: bool) -> list[str]:
    lines = told(board.changes, check)
    lines += [
        f"{each.link}: {each.fix}" for each in board.findings if each.fix and each.state != "broken"
    ]
    lines += [board.error or "No link is broken."]
    offered = [each.remedy for each in board.findings if each.remedy not in (None, *board.changes)]
    return lines + [f"`edgeprov doctor --fix` would {remedy}" for remedy in offered]
