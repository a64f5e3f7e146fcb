"""Reading an ONNX model, and running it on the controller for a reference."""

import os
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from edgeprov.errors import EdgeprovError
from edgeprov.models.buffers import Array
from edgeprov.models.check import Outline, Tensor, refuse_dynamic
from edgeprov.models.tensors import Spec

_SIZED_BY_DATA = {"NonZero", "NonMaxSuppression", "Unique", "Compress"}
_QUANTISED = ("Quantize", "Dequantize", "DynamicQuantize", "QLinear", "ConvInt", "MatMulInt")


def fix_input(file: Path, shape: list[int] | None) -> Spec:
    """Give the model's input the declared shape, in place. Returns what it is then."""
    try:
        model = onnx.load(file, load_external_data=False)
    except DecodeError as error:
        raise EdgeprovError("its graph is not an ONNX file; check its format") from error
    graph = model.graph
    constants = {tensor.name for tensor in graph.initializer}
    inputs = [value for value in graph.input if value.name not in constants]
    if len(inputs) != 1 or not (fed := inputs[0].type.tensor_type).elem_type:
        names = ", ".join(value.name for value in inputs) or "none"
        raise EdgeprovError(f"a smoke model takes one input tensor, and this has: {names}")
    name, dimensions = inputs[0].name, fed.shape.dim
    own = [dimension.dim_value if dimension.dim_value > 0 else None for dimension in dimensions]
    if shape is None:
        refuse_dynamic([Tensor(name=name, shape=own)], "Declare input.shape")
        shape = [dimension.dim_value for dimension in dimensions]
    if len(own) != len(shape) or any(a not in (None, b) for a, b in zip(own, shape, strict=True)):
        raise EdgeprovError(f"its input {name} has the shape {own}; correct input.shape")
    for dimension, size in zip(dimensions, shape, strict=True):
        dimension.dim_value = size
    onnx.save(model, file)
    return Spec(dtype=onnx.helper.tensor_dtype_to_np_dtype(fed.elem_type).name, shape=shape)


def run(file: Path, image: Array) -> tuple[Array, Outline]:
    """The first output, and every tensor with the shape that it really had."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Its wheels report to their makers by default.
    import onnxruntime

    model = onnx.load(file, load_external_data=False)
    graph = model.graph
    makers = {name: node.op_type for node in graph.node for name in node.output if name}
    shown = {value.name for value in graph.output}
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in makers if name not in shown)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # Its errors come as exceptions too.
    try:
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        fed = session.get_inputs()[0].name
        results = session.run(None, {fed: image})
    except Exception as error:  # Its errors have no common base.
        raise EdgeprovError(f"ONNX Runtime cannot run it: {error}") from error
    tensors = [Tensor(name=fed, shape=list(image.shape), dtype=image.dtype.name)]
    for value, result in zip(graph.output, results, strict=True):
        maker, shape = makers.get(value.name, ""), list(np.shape(result))
        sizes = [None] * len(shape) if maker in _SIZED_BY_DATA else shape
        tensors.append(Tensor(name=value.name, shape=sizes, quantised=maker.startswith(_QUANTISED)))
    return np.asarray(results[0]), Outline(tensors=tensors)
