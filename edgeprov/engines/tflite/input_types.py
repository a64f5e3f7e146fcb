"""Giving a converted model inputs of 32 bits, because GPUs have no int64 and no float64."""

from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from edgeprov.models import tflite_graph
from edgeprov.models.buffers import Array
from edgeprov.util.errors import EdgeprovError

_NARROWER_NAMES = {"int64": "int32", "float64": "float32"}
_NARROWER_TYPES = {
    schema.TensorType.INT64: schema.TensorType.INT32,
    schema.TensorType.FLOAT64: schema.TensorType.FLOAT32,
}
_CAST = schema.BuiltinOperator.CAST


def narrowed(values: Array) -> Array:
    """Return an input's values as the converted model takes them."""
    result = values.astype(_NARROWER_NAMES.get(values.dtype.name, values.dtype), order="C")
    if values.dtype.kind == "i" and not np.array_equal(result, values):
        raise EdgeprovError(
            "A .tflite file takes int64 inputs as int32, which cannot hold the declared values. "
            "Put smaller ones into that input's `tensor`."
        )
    return result


def narrow(file: Path) -> None:
    """Narrow the inputs that onnx2tf has left wide. It narrows only those of some operators."""
    model = tflite_graph.read(file)
    graph = model.subgraphs[0]
    wide_inputs = [index for index in graph.inputs if graph.tensors[index].type in _NARROWER_TYPES]
    for index in wide_inputs:
        _narrow_input(model, index)
    if wide_inputs:
        tflite_graph.write(model, file)


def _narrow_input(model: Any, index: int) -> None:
    """Change an input's type. Operators that need the wide type get it from a new CAST."""
    graph = model.subgraphs[0]
    fed = graph.tensors[index]
    wide = schema.TensorT(fed.shape, fed.type, name=fed.name + b"_wide")
    fed.type = _NARROWER_TYPES[fed.type]
    readers = [each for each in graph.operators if index in each.inputs]
    others = [each for each in readers if tflite_graph.builtin_code(model, each) != _CAST]
    if not others:
        return
    wide_index = len(graph.tensors)
    graph.tensors.append(wide)
    for operator in others:
        operator.inputs = [wide_index if each == index else each for each in operator.inputs]
    model.operatorCodes.append(schema.OperatorCodeT(_CAST, builtinCode=_CAST))
    cast = schema.OperatorT(len(model.operatorCodes) - 1, [index], [wide_index])
    graph.operators.insert(0, cast)
