"""The `build` command."""

from pathlib import Path

from edgeprov.ansible_api.inventory import Lab
from edgeprov.ansible_api.playbook import PlayOptions
from edgeprov.cli import plan
from edgeprov.cli.common import display, play
from edgeprov.cli.common.play import missing_packages
from edgeprov.platforms import prerequisites
from edgeprov.results.report import BuildReport, Report


def main(lab: Lab, options: PlayOptions, *, as_json: bool) -> int:
    if options.check:
        return plan.main(lab, offline=True, as_json=as_json)
    prerequisites.install(missing_packages(lab))
    return display.print_report(play.report("build", lab, options), as_json, show)


def show(report: Report) -> None:
    made = [build for build in report.builds if Path(build.archive).exists()]
    if rows := [[build.title, _origin(build), build.archive] for build in made]:
        display.show_table(["build", "state", "archive"], rows)
    for board in report.boards:
        summary = f"The builds use {board.toolchain}." if board.toolchain else "nothing to build"
        display.show_lines(board.label, [board.error or summary, *board.notes])


def _origin(build: BuildReport) -> str:
    return "cached" if build.cached else "fetched" if build.fetched else "built"
