"""The `status` command."""

from edgeprov.ansible_api.inventory import Lab
from edgeprov.cli.common import display, play
from edgeprov.results.report import Report
from edgeprov.results.summary import describe_apps, describe_smoke


def main(lab: Lab, *, as_json: bool) -> int:
    report = play.report("provision", lab, play.CHECK)
    failed = display.print_report(report, as_json, _show)
    return failed or int(any(board.drift for board in report.boards))


def _show(report: Report) -> None:
    for board in report.boards:
        matching = f"The board matches the inventory. Generation {board.generation} is live."
        lines = board.drift or [
            matching,
            *map(describe_smoke, board.smoke),
            *describe_apps(board.apps),
        ]
        display.show_lines(board.label, display.error_lines(board) or lines + board.notes)
    if any(board.drift for board in report.boards):
        print("`edgeprov provision` would make the boards match the lab again.")
    if any(app.service and not app.healthy for board in report.boards for app in board.apps):
        print("It restarts a sick service. If the service fails again, the cause is in the app.")
