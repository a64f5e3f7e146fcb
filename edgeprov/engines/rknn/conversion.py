"""Converting a prepared model to the folder that smoke.c reads."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import onnx

from edgeprov.builds.command import Command
from edgeprov.builds.context import BuildContext
from edgeprov.engines import smoke_program
from edgeprov.engines.rknn.container import Container
from edgeprov.engines.rknn.options import CALIBRATION, RknnOptions
from edgeprov.engines.rknn.versions import VERSION_FILE
from edgeprov.models import buffers, inputs, onnx_graph
from edgeprov.models.answers import Scores, answer_of, compare
from edgeprov.models.buffers import Array
from edgeprov.models.check import ModelCheck, Outline, refuse, several_inputs
from edgeprov.models.declaration import FILES, Declaration
from edgeprov.models.dtypes import RKNN_TYPES
from edgeprov.models.file_names import FOLDER, INPUT, ONNX, OUTLINE, PICTURE
from edgeprov.models.model import read_references
from edgeprov.models.tensors import Precision, Signature, Spec
from edgeprov.util.errors import EdgeprovError

SIMULATED = "simulated.json"
"""The simulator's first output."""

_FILE = FILES["rknn"]["graph"]
_ON_CPU = re.compile(r"^D RKNN: \[.*?\] \d+ +(\w+) +\w+ +CPU ", re.MULTILINE)
_NEWEST_OPSET = 19
"""The toolkit refuses a newer one."""
_DATA_MOVERS = {"InputOperator", "OutputOperator"}


def use_converted(options: RknnOptions, ctx: BuildContext) -> None:
    """Take a model that the user has already converted to .rknn."""
    folder = ctx.folder / FOLDER
    shutil.copyfile(folder / _FILE, ctx.out / _FILE)
    signature = Signature.read(folder)
    _finish(options, signature, buffers.load(folder / INPUT, signature.input), ctx.out)
    ModelCheck(runs_on=None).write(ctx.out)


def convert(
    options: RknnOptions, declared: Declaration, toolkit: Command, ctx: BuildContext
) -> None:
    """Convert an ONNX model. A picture's normalisation goes into the model, which takes pixels."""
    folder = ctx.folder / FOLDER
    signature = Signature.read(folder)
    causes = list(several_inputs(signature))
    if signature.input.layout == "nhwc" or signature.input.quantisation:
        causes.append("RKNN-Toolkit2 takes only ONNX with an unquantised NCHW input.")
    refuse(causes)
    config: dict[str, object] = {"target_platform": options.platform}
    mean, std = (np.reshape(each, (3, 1, 1)) for each in (declared.input.mean, declared.input.std))
    if is_picture := (folder / PICTURE).exists():
        config |= {"mean_values": [(mean * 255).ravel().tolist()]}
        config |= {"std_values": [(std * 255).ravel().tolist()]}

    def as_fed(values: Array) -> Array:
        return np.rint((values * std + mean) * 255).astype(np.uint8) if is_picture else values

    np.save(ctx.folder / "fed.npy", fed := as_fed(np.load(folder / INPUT)))
    samples = [as_fed(each) for each in _samples(declared, signature.input, ctx)] or [fed]
    model = onnx_graph.with_opset(onnx.load(folder / ONNX), oldest=1, newest=_NEWEST_OPSET)
    onnx.save(model, ctx.folder / ONNX)
    job = {
        "config": config,
        "onnx": ONNX,
        "dataset": _write_dataset(samples, ctx.folder) if options.quantise else None,
        "rknn": f"out/{_FILE}",
        "input": "fed.npy",
        "output": "simulated.npz",
    }
    (ctx.folder / "job.json").write_text(json.dumps(job))
    on_cpu = [name for name in _ON_CPU.findall(ctx.run(toolkit)) if name not in _DATA_MOVERS]
    outline = Outline.model_validate_json((folder / OUTLINE).read_text())
    quantised = options.quantise or outline.is_quantised
    _check_simulation(declared, signature, "int8" if quantised else "fp16", ctx)
    _finish(options, signature, fed, ctx.out)
    findings = ModelCheck.of(on_cpu).model_copy(update={"runs_on": "NPU"})
    findings.quantised = outline.is_quantised
    findings.expect_printed(smoke_program.printed_bytes(signature))
    findings.write(ctx.out)


def _samples(declared: Declaration, spec: Spec, ctx: BuildContext) -> list[Array]:
    folder, samples = ctx.folder / CALIBRATION, []
    for file in sorted(f for f in folder.rglob("[!.]*") if f.is_file()):
        try:
            samples.append(inputs.read(declared.input, spec, file))
        except EdgeprovError as error:
            raise EdgeprovError(
                f"edgeprov_rknn_calibration: {file.name} does not fit the model's input. {error}"
            ) from error
    if folder.exists() and not samples:
        raise EdgeprovError("edgeprov_rknn_calibration has no files. Add some.")
    return samples


def _write_dataset(samples: list[Array], folder: Path) -> str:
    for number, sample in enumerate(samples):
        np.save(folder / f"sample{number}.npy", sample)
    (folder / "dataset.txt").write_text("".join(f"sample{n}.npy\n" for n in range(len(samples))))
    return "dataset.txt"


def _check_simulation(
    declared: Declaration, signature: Signature, precision: Precision, ctx: BuildContext
) -> None:
    reference = answer_of(read_references(ctx.folder / FOLDER))
    try:
        with np.load(ctx.folder / "simulated.npz") as arrays:
            pairs = zip(arrays.values(), signature.outputs, strict=True)
            simulated = [Scores(buffers.real_values(values, spec)) for values, spec in pairs]
        found = compare(answer_of(simulated), reference, declared.expect, precision)
        wrong = (f"the answer is wrong. {each}" for each in found if each.is_too_large)
        mismatch = simulated[0].unexpected(declared.expect) or next(wrong, None)
    except ValueError as error:
        mismatch = str(error)
    if mismatch:
        raise EdgeprovError(
            f"On the toolkit's simulator, {mismatch}\nIf the model is quantised, give more inputs "
            "in edgeprov_rknn_calibration."
        )
    (ctx.out / SIMULATED).write_bytes(simulated[0].to_json())


def _finish(options: RknnOptions, signature: Signature, values: Array, out: Path) -> None:
    container = Container.parse((out / _FILE).read_bytes())
    if container.platform != options.platform:
        raise EdgeprovError(
            f"The model was converted for {container.platform}, and the board is an "
            f"{options.platform}. Convert it again, or declare the ONNX model."
        )
    if signature.input.layout not in (None, options.input_layout):
        source, destination = (1, 3) if options.input_layout == "nhwc" else (3, 1)
        values = np.moveaxis(values, source, destination)
    if options.pass_through:  # The program then turns these into the NPU's type.
        values = ((values - np.array(container.mean or 0)) / (container.std or 1)).astype("f4")
    fed = Spec(dtype=options.input_type or values.dtype.name, shape=list(values.shape))
    if fed.dtype not in RKNN_TYPES:
        raise EdgeprovError(f"RKNN takes no {fed.dtype} input. Set edgeprov_rknn_input_type.")
    try:
        stored = buffers.store(values, fed)
    except EdgeprovError as error:
        cause = f"{fed.dtype} cannot hold the model's input. Change edgeprov_rknn_input_type."
        raise EdgeprovError(cause) from error
    as_run = Signature.of([fed], [Spec(shape=output.shape) for output in signature.outputs])
    smoke_program.write_tensors(as_run, stored.tobytes(), out)
    (out / VERSION_FILE).write_text(container.toolkit)
