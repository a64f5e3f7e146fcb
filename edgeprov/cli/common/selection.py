"""Checks that several commands make on the selected boards."""

from edgeprov.ansible_api.inventory import Lab
from edgeprov.steps.building import controller
from edgeprov.util.errors import InputError
from edgeprov.util.fields import unknown_name


def missing_packages(lab: Lab) -> list[str]:
    """List the packages that this machine lacks for the boards that no worker handles."""
    return controller.missing_packages(board for board in lab.boards if not board.settings.worker)


def require_engines(lab: Lab, names: list[str]) -> None:
    present = {name for board in lab.boards for name in board.engines}
    if not present:
        raise InputError("The selected boards have no engine. Add one to edgeprov_engines.")
    for name in names:
        if name not in present:
            raise InputError(f"--engine: {unknown_name('installed engine', name, present)}")
