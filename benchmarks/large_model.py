"""A classifier of 470 MB. Its last layer has random weights, which do not compress."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

_CHANNELS, _CLASSES, _ANSWER = 8192, 14_350, 7


def declare(file: Path) -> dict[str, object]:
    """Write the model, and return its declaration. The user has not declared its hash."""
    random = np.random.default_rng(0)
    constants = {
        "conv": random.standard_normal((_CHANNELS, 3, 1, 1), np.float32),
        "conv_bias": np.zeros(_CHANNELS, np.float32),
        "matrix": random.standard_normal((_CLASSES, _CHANNELS), np.float32),
        "bias": (np.arange(_CLASSES) == _ANSWER).astype(np.float32) * 1000,
    }
    nodes = [
        helper.make_node("Conv", ["picture", "conv", "conv_bias"], ["features"]),
        helper.make_node("GlobalAveragePool", ["features"], ["pooled"]),
        helper.make_node("Flatten", ["pooled"], ["flat"]),
        helper.make_node("Gemm", ["flat", "matrix", "bias"], ["scores"], transB=1),
    ]
    graph = helper.make_graph(
        nodes,
        "large",
        [helper.make_tensor_value_info("picture", TensorProto.FLOAT, [1, 3, 8, 8])],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, [1, _CLASSES])],
        [numpy_helper.from_array(values, name) for name, values in constants.items()],
    )
    opsets = [helper.make_opsetid("", 13)]
    onnx.save(helper.make_model(graph, ir_version=7, opset_imports=opsets), file)
    return {"format": "onnx", "graph": {"file": str(file)}, "expect": {"top1": _ANSWER}}
