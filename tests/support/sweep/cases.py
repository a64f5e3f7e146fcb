"""Reading the sweep's cases, and making a seeded model of each.

A case is one line of Python in onnx.txt or tflite.txt. Its last expression gives the outputs.

    Name(...)   an operator of that format. `outputs=N` says how many results it has.
    x(1, 3)     an input of that shape, with values of both signs. `px` has only positive values.
    w(1, 3)     a constant of that shape. `pw` has only positive values.
    [1, 2], 0.5 a constant with these values
    opset(9)    the ONNX opset, if it is not 20
    {a|b}       two cases: one with a, and one with b
"""

import itertools
import math
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from ai_edge_litert import schema_py_generated as schema
from onnx import helper, numpy_helper

from edgeprov.models import tflite_graph
from support.tflite_writer import Writer

_CHOICE = re.compile(r"\{(.*?)\}")
_OPSET, _IR_VERSION = 20, 9


@dataclass(frozen=True)
class Case:
    format: str
    text: str

    def __str__(self):
        return self.text

    def write(self, file):
        """Write the model. Returns its inputs by name, its right outputs, and its largest step."""
        graph = (_Onnx if self.format == "onnx" else _Tflite)(zlib.crc32(self.text.encode()))
        *statements, expression = self.text.split("; ")
        names = _Names(graph)
        exec("\n".join(statements), {}, names)
        results = eval(expression, {}, names)
        right = graph.finish(results if isinstance(results, tuple) else (results,), file)
        return graph.inputs, right, graph.step


def read():
    """Return all cases."""
    cases = []
    for kind in ("onnx", "tflite"):
        for line in Path(__file__).with_name(f"{kind}.txt").read_text().splitlines():
            if line and not line.startswith("#"):
                cases += [Case(kind, text) for text in _expand(line)]
    return cases


def _expand(line):
    parts = _CHOICE.split(line)
    choices = [part.split("|") if index % 2 else [part] for index, part in enumerate(parts)]
    return map("".join, itertools.product(*choices))


class _Names(dict):
    def __init__(self, graph):
        self.graph = graph

    def __missing__(self, name):
        if name.endswith("Options"):
            return getattr(schema, f"{name}T")
        if name[0].isupper():
            return lambda *inputs, **attributes: self.graph.operator(name, *inputs, **attributes)
        return getattr(self.graph, name)


@dataclass(frozen=True)
class _Tensor:
    id: object


class _Graph:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.inputs = {}
        self.step = 0

    def x(self, *shape):
        return self.input(self.random.normal(0, 2, shape).astype("float32"))

    def px(self, *shape):
        return self.input(self.random.uniform(0.5, 2, shape).astype("float32"))

    def w(self, *shape):
        return self.random.normal(0, 1, shape) / math.prod(shape[1:]) ** 0.25

    def pw(self, *shape):
        return self.random.uniform(0.5, 2, shape)

    def zeros(self, *shape):
        return np.zeros(shape)

    def tensor(self, value):
        if isinstance(value, _Tensor):
            return value
        array = np.asarray(value)
        types = {"f": "float32", "i": self.integer, "b": "bool"}
        return self.constant(array.astype(types[array.dtype.kind]))


class _Onnx(_Graph):
    integer = "int64"

    def __init__(self, seed):
        super().__init__(seed)
        self.nodes, self.constants = [], []
        self.version = _OPSET

    def opset(self, version):
        self.version = version

    def input(self, values):
        name = f"input{len(self.inputs)}"
        self.inputs[name] = values
        return _Tensor(name)

    def constant(self, values):
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(values, name))
        return _Tensor(name)

    def operator(self, name, *inputs, outputs=1, **attributes):
        sources = ["" if each is None else self.tensor(each).id for each in inputs]
        node = f"node{len(self.nodes)}"
        results = [f"{node}_{index}" for index in range(outputs)]
        self.nodes.append(helper.make_node(name, sources, results, node, **attributes))
        return _Tensor(results[0]) if outputs == 1 else tuple(map(_Tensor, results))

    def finish(self, results, file):
        def described(name, values):
            kind = helper.np_dtype_to_tensor_dtype(values.dtype)
            return helper.make_tensor_value_info(name, kind, values.shape)

        def model(outputs):
            inputs = [described(*each) for each in self.inputs.items()]
            graph = helper.make_graph(self.nodes, "case", inputs, outputs, self.constants)
            opsets = [helper.make_opsetid("", self.version)]
            return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)

        names = [each.id for each in results]
        untyped = model(map(helper.make_empty_tensor_value_info, names))
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(untyped.SerializeToString(), options)
        right = session.run(names, self.inputs)
        onnx.save(model(map(described, names, right)), file)
        return right


class _Tflite(_Graph):
    integer = "int32"

    def __init__(self, seed):
        super().__init__(seed)
        self.writer, self.numbers = Writer(), []

    def input(self, values):
        self.numbers.append(self.writer.tensor(values.shape))
        self.inputs[f"tensor{self.numbers[-1]}"] = values
        return _Tensor(self.numbers[-1])

    def constant(self, values):
        return _Tensor(self.writer.constant(values))

    def q(self, value, scale, zero_point=0, dtype="int8"):
        """Quantise a constant, or the result of an operator."""
        if not isinstance(value, _Tensor):
            limits, steps = np.iinfo(dtype), np.rint(np.divide(value, scale)) + zero_point
            value = self.constant(np.asarray(steps.clip(limits.min + 1, limits.max), dtype))
        tensor = self.writer.graph.tensors[value.id]
        tensor.type = getattr(schema.TensorType, dtype.upper())
        tensor.quantization = schema.QuantizationParametersT(scale=[scale], zeroPoint=[zero_point])
        self.step = max(self.step, scale)
        return value

    def operator(self, name, *inputs, options=None, outputs=1, dtype="float32"):
        sources = [-1 if each is None else self.tensor(each).id for each in inputs]
        self.writer.operator(name, sources, [], options)
        results = self.writer.graph.operators[-1].outputs
        results += [self.writer.tensor([]) for _ in range(outputs - 1)]
        self.writer.graph.tensors[results[0]].type = getattr(schema.TensorType, dtype.upper())
        return _Tensor(results[0]) if outputs == 1 else tuple(map(_Tensor, results))

    def finish(self, results, file):
        file.write_bytes(self.writer.finish(results[0].id))
        model = tflite_graph.read(file)
        [graph] = model.subgraphs
        graph.inputs, graph.outputs = self.numbers, [each.id for each in results]
        tflite_graph.write(model, file)
        on_cpu = tflite_graph.TfliteGraph(file)
        right = [result.values for result in on_cpu.run(list(self.inputs.values()))]
        shapes = on_cpu.shapes
        for index, tensor in enumerate(graph.tensors):
            tensor.shape = shapes[index]
        tflite_graph.write(model, file)
        return right
