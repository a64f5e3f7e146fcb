"""The `doctor` command."""

from dataclasses import replace

from edgeprov.ansible_api.inventory import Lab
from edgeprov.ansible_api.playbook import PlayOptions
from edgeprov.cli.common import display, play
from edgeprov.results.report import BoardReport, Report
from edgeprov.results.summary import change_lines
from edgeprov.steps.doctor import DoctorParams
from edgeprov.util.errors import sentences


def main(lab: Lab, options: PlayOptions, *, fix: bool, as_json: bool) -> int:
    report = play.report("doctor", lab, replace(options, params=DoctorParams(fix=fix)))
    return display.print_report(report, as_json, _show)


def _show(report: Report) -> None:
    for board in report.boards:
        print(board.label)
        if board.findings:
            rows = [[each.state, each.link, each.text] for each in board.findings]
            display.show_table(["state", "check", "found"], rows, keys=2)
        print(*_advice(board, report.check), "", sep="\n")


def _advice(board: BoardReport, check: bool) -> list[str]:
    lines = change_lines(board.changes, check)
    for finding in board.findings:
        if finding.fix and finding.state != "broken":
            lines.append(f"{finding.link}: {sentences(finding.fix)}")
    lines.append(board.error or "Nothing is broken.")
    offered = [each.remedy for each in board.findings if each.remedy not in (None, *board.changes)]
    return lines + [f"`edgeprov doctor --fix` would {remedy}." for remedy in offered]
