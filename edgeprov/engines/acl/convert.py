"""From ONNX to the files that smoke.cpp reads, which describes their format."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from edgeprov.errors import EdgeprovError

_CHANNELS_LAST = (0, 2, 3, 1)
_OPERATORS = {
    **dict.fromkeys(("Conv", "Gemm"), (1, 2)),
    **dict.fromkeys(("MaxPool", "GlobalAveragePool", "Relu", "Flatten"), (1, 0)),
    "Add": (2, 0),
}
"""Each with how many tensors it takes from other layers, and how many constants."""
_ONLY_VALUES = {
    "group": 1,
    "dilations": [1, 1],
    "auto_pad": b"NOTSET",
    "ceil_mode": 0,
    "axis": 1,
    "alpha": 1,
    "beta": 1,
    "transA": 0,
    "transB": 1,
}


def convert(graph_file: Path, input_file: Path, shapes: dict[str, Any], out: Path) -> None:
    graph = onnx.load(graph_file).graph
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    _refuse_unknown(graph, constants, shapes)
    image = np.load(input_file).transpose(_CHANNELS_LAST)
    image.astype("<f4").tofile(out / "input.bin")

    names: dict[str, str] = defaultdict(lambda: f"layer{len(names)}")  # A model's may hold spaces.
    fed = next(value.name for value in graph.input if value.name not in constants)
    layers: list[list[object]] = [["Input", names[fed], *image.shape[1:]]]
    with (out / "weights.bin").open("wb") as weights:
        for node in graph.node:
            tensors = [constants[name] for name in node.input if name in constants]
            sources = [names[name] for name in node.input if name not in constants]
            depth = [len(tensors[0])] if tensors else []
            window = [values[0] for values in _window(node, constants)]
            layers.append([node.op_type, names[node.output[0]], *sources, *depth, *window])
            for tensor in tensors:
                stored = tensor.transpose(_CHANNELS_LAST) if tensor.ndim == 4 else tensor
                weights.write(stored.astype("<f4").tobytes())
    layers.append(["Output", "output", names[graph.output[0].name]])
    (out / "layers.txt").write_text("".join(" ".join(map(str, row)) + "\n" for row in layers))


def _attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {item.name: helper.get_attribute_value(item) for item in node.attribute}


def _window(node: onnx.NodeProto, constants: dict[str, Any]) -> list[list[int]]:
    """Size, stride and padding, for an operator that has them."""
    if node.op_type not in ("Conv", "MaxPool"):
        return []
    given = _attributes(node)
    size = given.get("kernel_shape") or constants[node.input[1]].shape[2:]
    return [size, given.get("strides", [1]), given.get("pads", [0])]


def _refuse_unknown(
    graph: onnx.GraphProto, constants: dict[str, Any], shapes: dict[str, Any]
) -> None:
    if unknown := sorted({node.op_type for node in graph.node} - set(_OPERATORS)):
        raise EdgeprovError(
            f"its smoke program has no {', '.join(unknown)}; it has {', '.join(_OPERATORS)}. "
            "Choose another edgeprov_acl_model"
        )
    for node in graph.node:
        given = ({"transB": 0} if node.op_type == "Gemm" else {}) | _attributes(node)
        fixed = sum(name in constants for name in node.input)
        odd = [f"{k}={v}" for k, v in given.items() if _ONLY_VALUES.get(k, v) != v]
        if (len(node.input) - fixed, fixed) != _OPERATORS[node.op_type]:
            odd.append(f"{fixed} constant inputs")
        elif any(len(set(values)) > 1 for values in _window(node, constants)):
            odd.append("a window that is not square")
        elif node.op_type == "Flatten" and max(shapes[node.input[0]][2:], default=1) > 1:
            odd.append("an input that was not pooled to 1x1")
        if odd:
            raise EdgeprovError(
                f"its smoke program cannot run the {node.op_type} that makes tensor "
                f"{node.output[0]!r}, which has {odd[0]}. Choose another edgeprov_acl_model"
            )
