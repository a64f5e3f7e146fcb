"""A simple ONNX network as a list of layers, for the engines that cannot read ONNX."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
from onnx import helper, numpy_helper

from edgeprov.models.buffers import Array
from edgeprov.models.check import Outline, refuse, several_inputs, unless_plain_float
from edgeprov.models.file_names import ONNX, OUTLINE
from edgeprov.models.tensors import Signature

CHANNELS_LAST = (0, 2, 3, 1)
_OPERATORS = {
    **dict.fromkeys(("Conv", "DepthwiseConv", "Gemm", "Clip"), (1, 2)),
    **dict.fromkeys(("MaxPool", "GlobalAveragePool", "Relu", "Flatten"), (1, 0)),
    "Add": (2, 0),
}
"""For each operator: how many tensors it takes from other layers, and how many constants."""
OF_MOBILENETS = ("DepthwiseConv", "Clip")
"""The operators that only some engines have."""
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


@dataclass(frozen=True)
class Layer:
    operator: str
    """ONNX's name, or DepthwiseConv. The first layer is an Input, and the last ones are Outputs."""
    name: str
    sources: list[str]
    shape: list[int]
    """The shape of the layer's result, with channels first."""
    constants: list[Array]
    """Weights and bias, or a Clip's lower and upper bound."""
    window: list[int]
    """Size, stride and padding, for an operator that has them."""


def read(folder: Path, remedy: str, lacking: Collection[str] = ()) -> list[Layer]:
    """Read the layers from a prepared model's folder. `remedy` ends the message of a refusal.

    `lacking` names the operators that the engine's converter does not have.
    """
    outline = Outline.model_validate_json((folder / OUTLINE).read_text())
    shapes = {tensor.name: [size or 0 for size in tensor.shape] for tensor in outline.tensors}
    graph = onnx.load(folder / ONNX).graph
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in graph.node:
        _rename(node, shapes)
    causes = [*unless_plain_float(outline), *several_inputs(Signature.read(folder))]
    known = [operator for operator in _OPERATORS if operator not in lacking]
    for cause in _unsupported(graph, known, constants, shapes):
        causes.append(f"edgeprov's converter {cause}.")
    refuse(causes, remedy)

    # The layers get new names, because a model's own names may contain spaces.
    names: dict[str, str] = defaultdict(lambda: f"layer{len(names)}")
    fed = outline.tensors[0].name
    layers = [Layer("Input", names[fed], [], shapes[fed], [], [])]
    for node in graph.node:
        sources = [names[name] for name in node.input if name not in constants]
        tensors = [constants[name] for name in node.input if name in constants]
        window, made = [values[0] for values in _window(node, constants)], node.output[0]
        layers.append(Layer(node.op_type, names[made], sources, shapes[made], tensors, window))
    for number, output in enumerate(graph.output):
        made = output.name
        layers.append(Layer("Output", f"output{number}", [names[made]], shapes[made], [], []))
    return layers


def channels_last(tensor: Array) -> Array:
    return tensor.transpose(CHANNELS_LAST) if tensor.ndim == 4 else tensor


def _rename(node: onnx.NodeProto, shapes: dict[str, list[int]]) -> None:
    """Give a node the name of the special case that it is, and drop what that name implies.

    PyTorch exports a global pooling as ReduceMean, and a flattening as Reshape.
    """
    before = shapes.get(node.input[0], []) if node.input else []
    after = shapes.get(node.output[0], [])
    if len(before) != 4:
        return
    batch, channels = before[:2]
    groups = _attributes(node).get("group", 1)
    if node.op_type == "Conv" and 1 < groups == channels == after[1]:
        node.op_type = "DepthwiseConv"
        node.attribute.remove(next(each for each in node.attribute if each.name == "group"))
    elif node.op_type == "ReduceMean" and after == [batch, channels, 1, 1]:
        node.op_type = "GlobalAveragePool"
        del node.input[1:]
    elif node.op_type == "Reshape" and after == [batch, channels]:
        node.op_type = "Flatten"
        del node.input[1:]


def _attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {item.name: helper.get_attribute_value(item) for item in node.attribute}


def _window(node: onnx.NodeProto, constants: dict[str, Any]) -> list[list[int]]:
    if node.op_type not in ("Conv", "DepthwiseConv", "MaxPool"):
        return []
    given = _attributes(node)
    size = given.get("kernel_shape") or constants[node.input[1]].shape[2:]
    return [size, given.get("strides", [1]), given.get("pads", [0])]


def _unsupported(
    graph: onnx.GraphProto, known: list[str], constants: dict[str, Any], shapes: dict[str, Any]
) -> Iterator[str]:
    """Describe each kind of thing in the graph that the converter cannot handle."""
    if unknown := sorted({node.op_type for node in graph.node} - set(known)):
        yield f"has no {', '.join(unknown)}. It has {', '.join(known)}"
    if any(output.name in constants for output in graph.output):
        yield "cannot take an output that is a constant"
    reported: set[tuple[str, str]] = set()
    for node in (node for node in graph.node if node.op_type in known):
        given = ({"transB": 0} if node.op_type == "Gemm" else {}) | _attributes(node)
        fixed = sum(name in constants for name in node.input)
        odd = [f"{k}={v}" for k, v in given.items() if _ONLY_VALUES.get(k, v) != v]
        if (len(node.input) - fixed, fixed) != _OPERATORS[node.op_type]:
            odd.append(f"{fixed} constant inputs")
        elif node.op_type.endswith(("Conv", "Pool")) and len(shapes[node.output[0]]) != 4:
            odd.append("other than two spatial dimensions")
        elif any(len(set(values)) > 1 for values in _window(node, constants)):
            odd.append("a window that is not square")
        elif node.op_type == "Flatten" and max(shapes[node.input[0]][2:], default=1) > 1:
            odd.append("an input that was not pooled to 1x1")
        if odd and (kind := (node.op_type, odd[0].partition("=")[0])) not in reported:
            reported.add(kind)
            made = node.output[0]
            yield f"cannot take the {node.op_type} that makes tensor {made!r}, which has {odd[0]}"
