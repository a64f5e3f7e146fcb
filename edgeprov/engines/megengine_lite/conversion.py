"""From a declared model to the folder that smoke.c reads."""

import json
import shutil
from pathlib import Path

import numpy as np

from edgeprov.build.recipe import Command
from edgeprov.build.workshop import Workshop
from edgeprov.engines import runner
from edgeprov.engines.rknn.container import Container
from edgeprov.models import layers
from edgeprov.models.buffers import Array
from edgeprov.models.check import Findings
from edgeprov.models.declaration import FILES, Format
from edgeprov.models.model import FOLDER, INPUT
from edgeprov.models.tensors import Signature, Spec

_REMEDY = "Dump it with MegEngine, and declare it with the format mge"


def convert(kind: Format, dump: Command, shop: Workshop) -> None:
    folder = shop.folder / FOLDER
    signature = Signature.read(folder)
    *_, description, weights, model = (shop.folder / word for word in dump.argv)
    if kind == "onnx":
        _describe(layers.read(folder, _REMEDY), description, weights)
        shop.run(dump)
    else:
        shutil.copyfile(folder / FILES[kind]["graph"], model)
    if kind == "rknn":
        Container.parse(model.read_bytes())
        signature.output = Spec(shape=signature.output.shape)  # The program asks for floats.
    runner.write_tensors(signature, np.load(folder / INPUT).tobytes(), shop.out)
    Findings(runs_on=None if kind == "rknn" else "CPU").write(shop.out)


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
