"""Finding engines that would take a model, after another engine has refused it."""

import contextlib
import logging
from collections.abc import Iterator

from edgeprov.builds.resolver import ArtifactResolver
from edgeprov.builds.runner import BuildRunner
from edgeprov.engines.armnn import model as armnn_model
from edgeprov.engines.registry import ENGINES
from edgeprov.engines.tflite import model as tflite_model
from edgeprov.models.model import Model
from edgeprov.util.errors import EdgeprovError

logger = logging.getLogger(__name__)

_CONVERSIONS = {"tflite": tflite_model.build, "armnn": armnn_model.build}
"""These engines take the most operators, and need no compiler to convert a model."""


def with_advice(refusal: str, refused_by: str, model: Model, resolver: ArtifactResolver) -> str:
    """Add to a refusal the engines for which the model does convert, if there are any."""
    engines = list(_engines_that_take(model, refused_by, resolver))
    if not engines:
        return refusal
    return (
        f"{refusal}\n{model.name} converts for {' and '.join(engines)}. To use it there, add "
        f"{engines[0]} to edgeprov_engines, and set edgeprov_{engines[0]}_model to {model.name}."
    )


def _engines_that_take(model: Model, refused_by: str, resolver: ArtifactResolver) -> Iterator[str]:
    # A model that could not be prepared, or not become a .tflite file, works on neither engine.
    required = tflite_model.build(model) if refused_by in _CONVERSIONS else model.build
    if not resolver.is_cached(required):
        return
    for name, conversion in _CONVERSIONS.items():
        if name != refused_by and model.format in ENGINES[name].formats:
            logger.info("checking whether %s would take %s", name, model.name)
            with contextlib.suppress(EdgeprovError, OSError):
                for step in resolver.resolve([conversion(model)]):
                    BuildRunner(resolver).ensure(step)
                yield name
