"""From ONNX to the files that smoke.cpp reads, which describes their format."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from edgeprov.errors import EdgeprovError

_CHANNELS_LAST = (0, 2, 3, 1)


def convert(graph_file: Path, input_file: Path, out: Path) -> None:
    graph = onnx.load(graph_file).graph
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    image = np.load(input_file).transpose(_CHANNELS_LAST)
    image.astype("<f4").tofile(out / "input.bin")

    layers: list[list[object]] = [["Input", graph.input[0].name, *image.shape[1:]]]
    with (out / "weights.bin").open("wb") as weights:
        for node in graph.node:
            tensors = [constants[name] for name in node.input if name in constants]
            sources = [name for name in node.input if name not in constants]
            depth = [len(tensors[0])] if tensors else []
            layers.append([node.op_type, node.output[0], *sources, *depth, *_window(node)])
            for tensor in tensors:
                stored = tensor.transpose(_CHANNELS_LAST) if tensor.ndim == 4 else tensor
                weights.write(stored.astype("<f4").tobytes())
    layers.append(["Output", "output", graph.output[0].name])
    (out / "layers.txt").write_text("".join(" ".join(map(str, row)) + "\n" for row in layers))


def _window(node: onnx.NodeProto) -> list[int]:
    """Size, stride and padding, for an operator that has them."""
    attributes = {item.name: helper.get_attribute_value(item) for item in node.attribute}
    window = [
        attributes[name] for name in ("kernel_shape", "strides", "pads") if name in attributes
    ]
    if any(len(set(values)) > 1 for values in window):
        raise EdgeprovError(f"layer {node.name} has a window that is not square")
    return [values[0] for values in window]
