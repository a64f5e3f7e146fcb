"""Small ONNX classifiers, such as users declare."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from support.lab import local_file


def network(*operators, shape=(1, 3, 8, 8), channels=4, answer=2):
    """A convolution, those operators, and a pooling. Its bias decides the answer."""
    weights = np.random.default_rng(0).uniform(0, 0.01, (channels, 3, 1, 1)).astype(np.float32)
    bias = np.eye(channels, dtype=np.float32)[answer] * 3
    steps = [*operators, "GlobalAveragePool", "Flatten"]
    nodes = [helper.make_node("Conv", ["the picture", "w", "b"], ["step0"], kernel_shape=[1, 1])]
    nodes += [helper.make_node(op, [f"step{n}"], [f"step{n + 1}"]) for n, op in enumerate(steps)]
    graph = helper.make_graph(
        nodes,
        "own",
        [helper.make_tensor_value_info("the picture", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(f"step{len(steps)}", TensorProto.FLOAT, [1, channels])],
        [numpy_helper.from_array(weights, "w"), numpy_helper.from_array(bias, "b")],
    )
    return helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)])


def declare(folder, model, answer=2):
    onnx.save(model, folder / "model.onnx")
    return {
        "format": "onnx",
        "graph": local_file(folder / "model.onnx"),
        "expect": {"top1": answer},
    }


def light(folder, answer=2):
    """The variables of a board whose smoke run takes a moment."""
    (folder := folder / f"light-{answer}").mkdir(exist_ok=True)
    own = declare(folder, network("Relu", answer=answer), answer)
    return {"edgeprov_models": {"light": own}, "edgeprov_acl_model": "light"}
