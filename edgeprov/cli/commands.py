"""What the tasks do. Those that concern boards return the exit status."""

import json
from collections.abc import Callable
from pathlib import Path

from edgeprov import controller, prerequisites
from edgeprov.board import governors
from edgeprov.board.facts import CLOCK_NAMES
from edgeprov.build.cache import Cache
from edgeprov.cli import display, playbook
from edgeprov.cli.models import convert
from edgeprov.config.board import Board
from edgeprov.config.inventory import Lab
from edgeprov.config.profiles import load_profiles
from edgeprov.plan import Plan
from edgeprov.report import BoardReport, Outcome, Report


def provision(lab: Lab, options: playbook.Options, as_json: bool) -> int:
    packages = controller.missing_packages(lab.boards)
    if options.check and packages:
        return plan(lab, offline=False, as_json=as_json)
    # The playbook would install them too, but only here can sudo ask for a password.
    prerequisites.install(packages, display.say)
    report = Report.merged(playbook.run(lab, options), options.check)
    return _conclude(report, as_json, display.show_plan if options.check else display.show_results)


def _conclude(report: Report, as_json: bool, show: Callable[[Report], None]) -> int:
    if as_json:
        print(report.model_dump_json(indent=2))
    else:
        show(report)
    return int(any(board.status != "ok" for board in report.boards))


def status(lab: Lab, as_json: bool) -> int:
    report = Report.merged(playbook.run(lab, playbook.Options(check=True)), check=True)
    failed = _conclude(report, as_json, display.show_status)
    return failed or int(any(board.drift for board in report.boards))


def remove(lab: Lab, options: playbook.Options, as_json: bool) -> int:
    report = Report.merged(playbook.run(lab, options, "remove"), options.check)
    return _conclude(report, as_json, display.show_removal)


def build(lab: Lab, options: playbook.Options, as_json: bool) -> int:
    if options.check:
        return plan(lab, offline=True, as_json=as_json)
    prerequisites.install(controller.missing_packages(lab.boards), display.say)
    report = Report.merged(playbook.run(lab, options, "build"), check=False)
    return _conclude(report, as_json, display.show_builds)


def models(lab: Lab, as_json: bool) -> int:
    report = convert(lab.boards)
    if as_json:
        print(report.model_dump_json(indent=2))
    for model in () if as_json else report.models:
        display.show_lines(model.title, model.lines())
    return int(any(model.error for model in report.models))


def plan(lab: Lab, offline: bool, as_json: bool) -> int:
    packages = controller.missing_packages(lab.boards)
    if packages:
        display.say(f"provision would install on this machine: {' '.join(packages)}")
    # Without its packages, a virtual board cannot be switched on.
    linux = [board for board in lab.boards if board.settings.system == "linux"]
    asked = [board for board in linux if not (offline or (packages and board.sandboxed))]
    answers = {}
    if asked:
        outcomes = playbook.run(
            Lab(lab.inventory, asked, lab.vault_password), playbook.Options(True)
        )
        answers = {outcome.board.name: outcome for outcome in outcomes}
    report = Report.merged([_or_assumed(b, answers.get(b.name)) for b in lab.boards], check=True)
    _conclude(report, as_json, display.show_plan)
    return int(any(board.status == "failed" for board in report.boards))


def _or_assumed(board: Board, answer: Outcome | None) -> Outcome:
    if answer and answer.board.status != "unreachable":
        return answer
    assumed = Plan.assumed(board)
    outcome = Outcome.planned(assumed, Cache.default())
    report = outcome.board
    if answer:
        report.status, report.error = answer.board.status, answer.board.error
    if board.settings.system != "linux":
        report.notes = ["only built for, by `edgeprov build`"]
        return outcome
    report.changed = True
    report.notes = [f"not probed: assumed to be a bare {board.assumed_arch} board with OpenCL"]
    report.changes = [
        *(f"install {part.title}" for part in assumed.parts(board.engines)),
        *(
            f"set the {CLOCK_NAMES[kind]} governor to {name}"
            for kind, name in governors.asked_for(board.settings).items()
        ),
        *(f"prove {engine} with a smoke inference" for engine in board.engines),
        f"switch to a new generation in {board.settings.prefix}",
    ]
    return outcome


def validate(lab: Lab, as_json: bool) -> None:
    report = Report(check=True, boards=[BoardReport.of(board) for board in lab.boards])
    if as_json:
        print(report.model_dump_json(indent=2))
        return
    rows = [[board.label, board.profile.name, ", ".join(board.engines)] for board in lab.boards]
    display.show_table(["board", "profile", "engines"], rows)
    print(f"{lab.inventory} is valid.")


def boards(inventory: Path, as_json: bool) -> None:
    folder = (inventory.parent if inventory.is_file() else inventory).absolute()
    profiles = [
        {
            "name": profile.name,
            "description": profile.spec.description,
            "arch": profile.spec.arch or "any",
            "source": "built in" if profile.built_in else str(profile.path),
        }
        for profile in load_profiles(folder).values()
    ]
    if as_json:
        print(json.dumps({"version": 1, "profiles": profiles}, indent=2))
    else:
        display.show_table(list(profiles[0]), [list(profile.values()) for profile in profiles])
