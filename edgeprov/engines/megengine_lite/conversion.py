"""Converting a prepared model to the folder that smoke.c reads."""

import json
import shutil
from pathlib import Path

import numpy as np

from edgeprov.builds.command import Command
from edgeprov.builds.context import BuildContext
from edgeprov.engines import smoke_program
from edgeprov.engines.rknn.container import Container
from edgeprov.models import layers
from edgeprov.models.buffers import Array
from edgeprov.models.check import ModelCheck
from edgeprov.models.declaration import FILES
from edgeprov.models.file_names import FOLDER, INPUT
from edgeprov.models.model import Model
from edgeprov.models.tensors import Signature, Spec

_REMEDY = "Dump the model with MegEngine, and declare it with the format mge."


def convert(model: Model, dump: Command, ctx: BuildContext) -> None:
    folder, kind = ctx.folder / FOLDER, model.format
    signature = Signature.read(folder)
    *_, description, weights, dumped = (ctx.folder / word for word in dump.argv)
    if kind == "onnx":
        network = layers.read(folder, _REMEDY, lacking=layers.OF_MOBILENETS)
        _describe(network, description, weights)
        ctx.run(dump)
    else:
        shutil.copyfile(folder / FILES[kind]["graph"], dumped)
    dumped.with_suffix(".rknn" if kind == "rknn" else ".mge").symlink_to(dumped.name)
    if kind == "rknn":
        Container.parse(dumped.read_bytes())
        signature.output = Spec(shape=signature.output.shape)  # The program asks for floats.
    smoke_program.write_tensors(signature, np.load(folder / INPUT).tobytes(), ctx.out)
    findings = ModelCheck(runs_on=None if kind == "rknn" else "CPU")
    findings.expect_printed(smoke_program.printed_bytes(signature))
    findings.write(ctx.out)


def _describe(network: list[layers.Layer], description: Path, weights: Path) -> None:
    constants: dict[str, Array] = {}
    rows = []
    for layer in network:
        own = {f"{layer.name}.{n}": values for n, values in enumerate(layer.constants)}
        constants |= own
        facts = {key: getattr(layer, key) for key in ("operator", "name", "shape", "window")}
        rows.append(facts | {"inputs": [*layer.sources, *own]})
    description.write_text(json.dumps(rows))
    np.savez(weights, allow_pickle=False, **constants)
