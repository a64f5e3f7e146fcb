"""Small classifiers, such as users declare."""

import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as schema
from onnx import TensorProto, helper, numpy_helper

from edgeprov.models import tflite_graph
from support.lab import local_file
from support.tflite_writer import Writer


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


def with_linear_head(model, bias=True, **attributes):
    """Adds a Gemm of 4 scores after the pooling. The top class stays the same."""
    graph, random = model.graph, np.random.default_rng(1)
    constants = {"head_w": np.eye(4) + random.uniform(0, 0.1, (4, 4))}
    if bias:
        constants["head_b"] = random.uniform(0, 0.1, 4)
    graph.initializer.extend(
        numpy_helper.from_array(values.astype(np.float32), name)
        for name, values in constants.items()
    )
    graph.node.append(
        helper.make_node("Gemm", [graph.output[0].name, *constants], ["scores"], **attributes)
    )
    graph.output[0].name = "scores"
    return model


def with_three_outputs():
    """A classifier that also gives a map and its features. Later layers read both.

    The map is not square, which the global pooling must follow.
    """
    model = with_linear_head(network("Relu", shape=(1, 3, 6, 8)), transB=1)
    for name in ("step0", "step3"):
        model.graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))
    return model


def declare(folder, model, answer=2):
    onnx.save(model, folder / "model.onnx")
    return {
        "format": "onnx",
        "graph": local_file(folder / "model.onnx"),
        "expect": {"top1": answer},
    }


def declare_image_model(folder):
    """A model whose output is an image of 4 channels. Only its right output is declared."""
    model, random = network("Relu", shape=(1, 3, 6, 8)), np.random.default_rng(2)
    del model.graph.node[-2:]
    model.graph.output[0].CopyFrom(
        helper.make_tensor_value_info("step1", TensorProto.FLOAT, [1, 4, 6, 8])
    )
    picture = random.uniform(0, 100, (1, 3, 6, 8)).astype(np.float32)
    weights, bias = map(numpy_helper.to_array, model.graph.initializer)
    np.save(folder / "input.npy", picture)
    np.save(
        folder / "output.npy",
        np.einsum("oi,nihw->nohw", weights[:, :, 0, 0], picture) + bias[:, None, None],
    )
    return declare(folder, model) | {
        "input": {"tensor": local_file(folder / "input.npy")},
        "expect": {"tensor": local_file(folder / "output.npy")},
    }


def light(folder, answer=2):
    """The variables of a board whose smoke run takes a moment."""
    (folder := folder / f"light-{answer}").mkdir(exist_ok=True)
    own = declare(folder, network("Relu", answer=answer), answer)
    return {"edgeprov_models": {"light": own}, "edgeprov_acl_model": "light"}


def tflite(folder, *operators, quantised=False, half_weights=False):
    """Such a network in TensorFlow Lite's words, declared. Quantised, it is INT8 throughout."""
    writer, shape = Writer(), [1, 8, 8, 4]
    weights = np.random.default_rng(0).uniform(0, 0.4, (4, 1, 1, 3)).astype(np.float32)
    bias, scales = np.array([0, 0.7, 3.25, 1], np.float32), [1 / 255, 4e-3, 4e-3 / 255]
    if quantised:
        weights, bias = (weights / scales[1]).astype(np.int8), (bias / scales[2]).astype(np.int32)

    def constant(values):
        if not half_weights:
            return writer.constant(values)
        return writer.operator("DEQUANTIZE", [writer.constant(values.astype("f2"))], values.shape)

    inputs = [writer.tensor([1, 8, 8, 3]), constant(weights), constant(bias)]
    last = writer.operator("CONV_2D", inputs, shape, schema.Conv2DOptionsT(strideW=1, strideH=1))
    for operator in operators:
        last = writer.operator(operator, [last], shape)
    pool = schema.Pool2DOptionsT(schema.Padding.VALID, 1, 1, 8, 8)
    last = writer.operator("AVERAGE_POOL_2D", [last], [1, 1, 1, 4], pool)
    for number, tensor in enumerate(writer.graph.tensors if quantised else ()):
        scale = scales[number] if number < 3 else 0.02
        zero_point = 0 if tensor.buffer else -128
        tensor.quantization = schema.QuantizationParametersT(scale=[scale], zeroPoint=[zero_point])
        tensor.type = tensor.type if tensor.buffer else schema.TensorType.INT8
    (file := folder / f"{'-'.join(operators)}-{quantised}.tflite").write_bytes(writer.finish(last))
    return {"format": "tflite", "graph": local_file(file), "expect": {"top1": 2}}


def graph_of(nodes, inputs, outputs, constants=None, opset=13):
    """A model of (operator, inputs, output, attributes) rows. `inputs` has shapes by name."""
    graph = helper.make_graph(
        [helper.make_node(op, fed.split(), [made], **more) for op, fed, made, more in nodes],
        "own",
        [helper.make_tensor_value_info(k, TensorProto.FLOAT, it) for k, it in inputs.items()],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(values, name) for name, values in (constants or {}).items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", opset)])
    return onnx.shape_inference.infer_shapes(model)


def detector(shape=(1, 3, 32, 32), opset=13):
    """Three heads at three scales. It joins two maps of 8 columns, as YOLO does at 256 pixels."""
    random, halve = np.random.default_rng(0), {"strides": [2, 2], "pads": [1] * 4}
    sizes = {"w1": (8, 3, 3, 3), "w2": (16, 8, 3, 3), "w3": (16, 16, 3, 3), "mix": (8, 8, 1, 1)}
    sizes |= {"h1": (6, 8, 1, 1), "h2": (6, 16, 1, 1), "h3": (6, 16, 1, 1), "third_bias": (6,)}
    constants = {k: random.normal(0, 0.3, it).astype("f4") for k, it in sizes.items()}
    constants |= {f"c{number}": np.array([number]) for number in (0, 1, 8, 16)}
    nodes = [
        ("Conv", "picture w1", "a", halve),
        ("Conv", "a w2", "b", halve),
        ("Sigmoid", "b", "gate", {}),
        ("Mul", "b gate", "silu", {}),
        ("Slice", "silu c0 c8 c1", "kept", {}),
        ("Slice", "silu c8 c16 c1", "changed", {}),
        ("Conv", "changed mix", "mixed", {}),
        ("Add", "changed mixed", "sum", {}),
        ("Concat", "kept sum", "joined", {"axis": 1}),
        ("Conv", "joined w3", "c", halve),
        ("Conv", "a h1", "fine", {}),
        ("Conv", "joined h2", "middle", {}),
        ("Conv", "c h3 third_bias", "coarse", {}),
    ]
    return graph_of(nodes, {"picture": shape}, ["fine", "middle", "coarse"], constants, opset)


def two_inputs():
    """A model that takes no picture, and has two outputs."""
    weights = np.random.default_rng(0).normal(0, 1, (6, 4)).astype("f4")
    nodes = [
        ("MatMul", "readings w", "hidden", {}),
        ("Add", "hidden state", "sum", {}),
        ("Tanh", "sum", "next", {}),
        ("Mul", "hidden state", "product", {}),
    ]
    inputs = {"readings": (1, 6), "state": (1, 4)}
    return graph_of(nodes, inputs, ["next", "product"], {"w": weights})


def saved(file, model):
    """Save a model as PyTorch does, with its weights in a second file. Returns the path."""
    external = {"location": f"{file.name}.data", "size_threshold": 16}
    onnx.save(model, file, save_as_external_data=True, **external)
    return str(file)


def shift_third_bias(file):
    """Spoil the detector's third output, and no other, in its .tflite file."""
    model = tflite_graph.read(file)
    graph = model.subgraphs[0]
    [head] = [each for each in graph.operators if graph.outputs[2] in each.outputs]
    bias = model.buffers[graph.tensors[head.inputs[2]].buffer]
    bias.data = (np.frombuffer(bytes(bias.data), "f4") + np.float32(0.1)).view(np.uint8)
    tflite_graph.write(model, file)
