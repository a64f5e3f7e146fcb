"""Finding the engines that cannot work on a board, before they are sent."""

import functools
from collections.abc import Iterator

from edgeprov.board_tools import mesa
from edgeprov.models.check import ModelCheck
from edgeprov.plan.plan import Plan
from edgeprov.steps.deploying import stage
from edgeprov.steps.session import BoardSession

NO_PROFILING = f"The OpenCL driver cannot time kernels. {mesa.FOR_PROFILING}"


def by_the_facts(session: BoardSession, plan: Plan) -> Iterator[tuple[str, str]]:
    """Yield each untested engine that the probed board does not suit, with the cause."""
    for name in plan.untested:
        engine = plan.board.engines[name]
        for setup in plan.model_setups[name].values():
            if cause := engine.incompatibility(setup, plan.facts, session.cache):
                yield name, f"{name}: {cause}"


def by_the_device(session: BoardSession, plan: Plan) -> Iterator[tuple[str, str]]:
    """Yield each that needs more than the OpenCL device offers. The board must have the tools.

    The driver is asked only if its answer matters. If it has no device, the smoke test says so.
    """
    ask = functools.cache(lambda: stage.opencl_device(session, plan))
    for name in plan.untested:
        for model in plan.model_builds(name):
            found = ModelCheck.read(session.cache, model)
            device = ask() if found.images else None
            if device and (cause := found.incompatibility(*device.image2d)):
                yield name, f"{model.title}: {cause}"
        for option in plan.tunings[name].engine.options_that_profile:
            device = ask()
            if device and not device.profiling:
                yield name, f"edgeprov_{name}_{option}: {NO_PROFILING} Remove this variable."
