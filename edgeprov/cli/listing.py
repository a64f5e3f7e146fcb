"""What a lab holds: its boards, and the profiles that it can use."""

import json
from pathlib import Path

from edgeprov.cli import display
from edgeprov.config.inventory import Lab, folder_of
from edgeprov.config.profiles import load_profiles
from edgeprov.report import BoardReport, Report


def validate(lab: Lab, as_json: bool) -> None:
    if as_json:
        report = Report(check=True, boards=[BoardReport.of(board) for board in lab.boards])
        print(report.model_dump_json(indent=2))
        return
    alike: dict[tuple[str, str], list[str]] = {}
    for board in lab.boards:
        alike.setdefault((board.profile.name, ", ".join(board.engines)), []).append(board.label)
    rows = [[*kind, ", ".join(labels)] for kind, labels in alike.items()]
    display.show_table(["profile", "engines", "boards"], rows)
    print(f"{lab.inventory} is valid.")


def boards(inventory: Path, as_json: bool) -> None:
    profiles = [
        {
            "name": profile.name,
            "description": profile.spec.description,
            "arch": profile.spec.arch or "any",
            "source": "built in" if profile.built_in else str(profile.path),
        }
        for profile in load_profiles(folder_of(inventory)).values()
    ]
    if as_json:
        print(json.dumps({"version": 1, "profiles": profiles}, indent=2))
    else:
        display.show_table(list(profiles[0]), [list(profile.values()) for profile in profiles])
