"""Rewriting the ONNX operators that onnx2tf converts wrongly, into ones that it converts rightly.

It runs in the converter's environment, beside run_onnx2tf.py, on a model whose shapes are known.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

_PLACEMENTS = ("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric")


class _Rewriter:
    def __init__(self, model: onnx.ModelProto) -> None:
        self._model = model
        self._constants = {each.name: each for each in model.graph.initializer}
        graph = onnx.shape_inference.infer_shapes(model).graph
        self._shapes = {
            value.name: [dimension.dim_value for dimension in value.type.tensor_type.shape.dim]
            for value in (*graph.input, *graph.value_info, *graph.output)
            if value.type.tensor_type.elem_type == onnx.TensorProto.FLOAT
        }

    def replacement(self, node: onnx.NodeProto) -> list[onnx.NodeProto]:
        """Return the nodes that compute the same. That is usually the node itself."""
        rewrites = {
            "AveragePool": self._average_pool,
            "Elu": self._elu,
            "Gelu": self._gelu,
            "Resize": self._resize,
            "Transpose": self._transpose,
        }
        if node.op_type not in rewrites or node.input[0] not in self._shapes:
            return [node]
        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        return list(rewrites[node.op_type](node, attributes)) or [node]

    def _constant(self, name: str, values: Any) -> str:
        self._model.graph.initializer.append(numpy_helper.from_array(values, name))
        return name

    def _average_pool(self, node: onnx.NodeProto, given: dict[str, Any]) -> Iterator[Any]:
        """With count_include_pad, onnx2tf also counts the cells that only ceil_mode adds."""
        if not (given.get("ceil_mode") and given.get("count_include_pad")):
            return
        source, [result] = node.input[0], node.output
        if any(pads := given.pop("pads", [])):
            before, after = np.split(np.array(pads), 2)
            sizes = self._constant(f"{result}/pads", np.r_[0, 0, before, 0, 0, after])
            yield helper.make_node("Pad", [source, sizes], [f"{result}/padded"])
            source = f"{result}/padded"
        given["count_include_pad"] = 0
        yield helper.make_node(node.op_type, [source], [result], **given)

    def _elu(self, node: onnx.NodeProto, given: dict[str, Any]) -> Iterator[Any]:
        """onnx2tf ignores alpha."""
        if (alpha := given.get("alpha", 1)) == 1:
            return
        [result] = node.output
        slope = self._constant(f"{result}/alpha", np.array([alpha], np.float32))
        yield helper.make_node("Elu", node.input, [f"{result}/plain"])
        yield helper.make_node("PRelu", [f"{result}/plain", slope], [result])

    def _gelu(self, node: onnx.NodeProto, given: dict[str, Any]) -> Iterator[Any]:
        """onnx2tf ignores `approximate`. That GELU is x * sigmoid(x * (a + b * x * x))."""
        if given.get("approximate") != b"tanh":
            return
        [x], [result] = node.input, node.output
        a = self._constant(f"{result}/a", np.array(np.sqrt(8 / np.pi), np.float32))
        b = self._constant(f"{result}/b", np.array(np.sqrt(8 / np.pi) * 0.044715, np.float32))
        steps = [("Mul", x), ("Mul", b), ("Add", a), ("Mul", x), ("Sigmoid",), ("Mul", x)]
        value = x
        for number, (operator, *operands) in enumerate(steps, start=1):
            following = result if number == len(steps) else f"{result}/{number}"
            yield helper.make_node(operator, [value, *operands], [following])
            value = following

    def _transpose(self, node: onnx.NodeProto, given: dict[str, Any]) -> Iterator[Any]:
        """onnx2tf drops a Transpose of an input, as if it only moved the channels."""
        is_input = any(each.name == node.input[0] for each in self._model.graph.input)
        if is_input and len(self._shapes[node.input[0]]) == 3:
            [result] = node.output
            yield self._copy(node.input[0], f"{result}/copy")
            yield helper.make_node("Transpose", [f"{result}/copy"], [result], **given)

    def separate_outputs(self) -> None:
        """Make a copy of each output that a node reads too. onnx2tf can fuse such a tensor away."""
        graph = self._model.graph
        read = {name for node in graph.node for name in node.input}
        written = {name for node in graph.node for name in node.output}
        for output in graph.output:
            if output.name in read & written & set(self._shapes):
                inner = f"{output.name}/original"
                self._shapes[inner] = self._shapes[output.name]
                for names in (each for node in graph.node for each in (node.input, node.output)):
                    names[:] = [inner if name == output.name else name for name in names]
                graph.node.append(self._copy(inner, output.name))

    def _copy(self, source: str, result: str) -> onnx.NodeProto:
        """Return a node that changes nothing. onnx2tf would remove an Identity."""
        lowest = self._constant(f"{result}/lowest", np.array(np.finfo(np.float32).min))
        return helper.make_node("Max", [source, lowest], [result])

    def _resize(self, node: onnx.NodeProto, given: dict[str, Any]) -> Iterator[Any]:
        """Resize each axis with a matrix, if TensorFlow Lite's resizes place pixels otherwise."""
        [result] = node.output
        before, after = self._shapes[node.input[0]], self._shapes.get(result, [])
        is_fixed = all(name in self._constants for name in node.input[1:] if name)
        if len(after) != 4 or not all(after) or before[:2] != after[:2] or not is_fixed:
            return
        if self._tflite_has(node, given, before, after):
            return
        rows, columns = (self._matrix(node, before, axis) for axis in (2, 3))
        source, swap = node.input[0], [0, 1, 3, 2]
        for name, matrix in (("columns", columns), ("rows", rows)):
            weights = self._constant(f"{result}/{name}/matrix", matrix)
            yield helper.make_node("MatMul", [source, weights], [f"{result}/{name}"])
            source = f"{result}/swapped" if name == "columns" else result
            yield helper.make_node("Transpose", [f"{result}/{name}"], [source], perm=swap)

    def _tflite_has(
        self, node: onnx.NodeProto, given: dict[str, Any], before: list[int], after: list[int]
    ) -> bool:
        placement = given.get("coordinate_transformation_mode", b"half_pixel").decode()
        scales: Any = numpy_helper.to_array(self._constants[node.input[2]]) if node.input[2] else []
        if len(scales) and not np.allclose(np.multiply(before[2:], scales[-2:]), after[2:]):
            return False
        if placement not in _PLACEMENTS or given.get("antialias"):
            return False
        if placement == "pytorch_half_pixel" and 1 in after[2:]:
            return False
        if given.get("mode", b"nearest") != b"nearest":
            return True
        rounding = given.get("nearest_mode", b"round_prefer_floor").decode()
        if placement == "half_pixel" and rounding.startswith("round"):
            return not np.mod(after, before).any()
        return (placement, rounding) == ("asymmetric", "floor")

    def _matrix(self, node: onnx.NodeProto, shape: list[int], axis: int) -> Any:
        """Find how much each row or column of the input adds to each of the result."""
        value = helper.make_tensor_value_info(node.input[0], onnx.TensorProto.FLOAT, shape)
        graph = helper.make_graph(
            [node],
            "resize",
            [value],
            [helper.make_empty_tensor_value_info(node.output[0])],
            [self._constants[name] for name in set(node.input[1:]) if name],
        )
        alone = helper.make_model(
            graph, opset_imports=self._model.opset_import, ir_version=self._model.ir_version
        )
        session = onnxruntime.InferenceSession(alone.SerializeToString())
        shares = []
        for index in range(shape[axis]):
            line = np.zeros(shape, np.float32)
            line.swapaxes(0, axis)[index] = 1
            [resized] = session.run(None, {node.input[0]: line})
            shares.append(resized.swapaxes(axis, 3)[0, 0, 0])
        return np.array(shares)


def apply(file: str) -> None:
    model = onnx.load(file)
    rewriter = _Rewriter(model)
    rewriter.separate_outputs()
    nodes = [new for old in model.graph.node for new in rewriter.replacement(old)]
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    onnx.save(model, file)
