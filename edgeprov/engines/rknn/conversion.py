"""From a declared model to the folder that smoke.c reads."""

import json
import re
import shutil
from pathlib import Path

import numpy as np

from edgeprov.build.recipe import Command
from edgeprov.build.workshop import Workshop
from edgeprov.engines import runner
from edgeprov.engines.rknn import CALIBRATION
from edgeprov.engines.rknn.container import Container
from edgeprov.engines.rknn.options import RknnOptions
from edgeprov.engines.rknn.versions import VERSION_FILE
from edgeprov.errors import EdgeprovError
from edgeprov.models import buffers, inputs
from edgeprov.models.buffers import Array
from edgeprov.models.check import Findings
from edgeprov.models.declaration import FILES, Declaration
from edgeprov.models.dtypes import RKNN_TYPES
from edgeprov.models.model import FOLDER, INPUT, ONNX, REFERENCE
from edgeprov.models.tensors import Signature, Spec
from edgeprov.proof.answers import Scores

SIMULATED = "simulated.json"
"""The simulator's output."""

_FILE = FILES["rknn"]["graph"]
_ON_CPU = re.compile(r"^D RKNN: \[.*?\] \d+ +(\w+) +\w+ +CPU ", re.MULTILINE)
_PLUMBING = {"InputOperator", "OutputOperator"}


def adopt(options: RknnOptions, shop: Workshop) -> None:
    folder = shop.folder / FOLDER
    shutil.copyfile(folder / _FILE, shop.out / _FILE)
    signature = Signature.read(folder)
    _finish(options, signature, buffers.load(folder / INPUT, signature.input), shop.out)
    Findings(runs_on=None).write(shop.out)


def convert(options: RknnOptions, declared: Declaration, toolkit: Command, shop: Workshop) -> None:
    """A picture's normalisation goes into the model, which then takes plain pixels."""
    folder = shop.folder / FOLDER
    signature = Signature.read(folder)
    if signature.input.layout == "nhwc" or signature.input.quantisation:
        raise EdgeprovError("the toolkit takes ONNX with an NCHW input that is not quantised")
    config: dict[str, object] = {"target_platform": options.platform}
    mean, std = (np.reshape(each, (3, 1, 1)) for each in (declared.input.mean, declared.input.std))
    if is_picture := not declared.input.tensor:
        config |= {"mean_values": [(mean * 255).ravel().tolist()]}
        config |= {"std_values": [(std * 255).ravel().tolist()]}

    def as_fed(values: Array) -> Array:
        return np.rint((values * std + mean) * 255).astype(np.uint8) if is_picture else values

    np.save(shop.folder / "fed.npy", fed := as_fed(np.load(folder / INPUT)))
    samples = [as_fed(each) for each in _samples(declared, signature.input, shop)] or [fed]
    job = {
        "config": config,
        "onnx": f"{FOLDER}/{ONNX}",
        "dataset": _write_dataset(samples, shop.folder) if options.quantise else None,
        "rknn": f"out/{_FILE}",
        "input": "fed.npy",
        "output": "simulated.npy",
    }
    (shop.folder / "job.json").write_text(json.dumps(job))
    on_cpu = [name for name in _ON_CPU.findall(shop.run(toolkit)) if name not in _PLUMBING]
    _check_simulation(declared, signature.output, shop)
    _finish(options, signature, fed, shop.out)
    Findings.of(on_cpu).model_copy(update={"runs_on": "NPU"}).write(shop.out)


def _samples(declared: Declaration, spec: Spec, shop: Workshop) -> list[Array]:
    folder, samples = shop.folder / CALIBRATION, []
    for file in sorted(f for f in folder.rglob("[!.]*") if f.is_file()):
        try:
            samples.append(inputs.read(declared.input, spec, file))
        except EdgeprovError as error:
            raise EdgeprovError(
                f"edgeprov_rknn_calibration: {file.name} is not like the model's input ({error})"
            ) from error
    if folder.exists() and not samples:
        raise EdgeprovError("edgeprov_rknn_calibration holds no files; add some")
    return samples


def _write_dataset(samples: list[Array], folder: Path) -> str:
    for number, sample in enumerate(samples):
        np.save(folder / f"sample{number}.npy", sample)
    (folder / "dataset.txt").write_text("".join(f"sample{n}.npy\n" for n in range(len(samples))))
    return "dataset.txt"


def _check_simulation(declared: Declaration, output: Spec, shop: Workshop) -> None:
    reference = Scores.from_json((shop.folder / FOLDER / REFERENCE).read_bytes())
    allowed = declared.expect.tolerance or reference.tolerance(reduced_precision=True)
    try:
        simulated = Scores(buffers.real_values(np.load(shop.folder / "simulated.npy"), output))
        fault = simulated.unexpected(declared.expect)
        if not fault and simulated.error(reference) > allowed:
            fault = f"it gives {simulated}, not {reference} within {allowed:.3g}"
    except ValueError as error:
        fault = str(error)
    if fault:
        raise EdgeprovError(
            f"on the toolkit's simulator, {fault}. If it is quantised, give more inputs in "
            "edgeprov_rknn_calibration"
        )
    (shop.out / SIMULATED).write_bytes(simulated.to_json())


def _finish(options: RknnOptions, signature: Signature, values: Array, out: Path) -> None:
    container = Container.parse((out / _FILE).read_bytes())
    if container.platform != options.platform:
        raise EdgeprovError(
            f"it was converted for {container.platform}, and the board is an {options.platform}. "
            "Convert it again, or declare the ONNX model"
        )
    if signature.input.layout not in (None, options.input_layout):
        values = np.moveaxis(values, *((1, 3) if options.input_layout == "nhwc" else (3, 1)))
    if options.pass_through:  # The program then turns these into the NPU's type.
        values = ((values - np.array(container.mean or 0)) / (container.std or 1)).astype("f4")
    fed = Spec(dtype=options.input_type or values.dtype.name, shape=list(values.shape))
    if fed.dtype not in RKNN_TYPES:
        raise EdgeprovError(f"RKNN cannot be given {fed.dtype}; set edgeprov_rknn_input_type")
    try:
        stored = buffers.store(values, fed)
    except EdgeprovError as error:
        cause = f"{fed.dtype} cannot hold its input; change edgeprov_rknn_input_type"
        raise EdgeprovError(cause) from error
    as_run = Signature(input=fed, output=Spec(shape=signature.output.shape))
    runner.write_tensors(as_run, stored.tobytes(), out)
    (out / VERSION_FILE).write_text(container.toolkit)
