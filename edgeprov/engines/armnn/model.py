"""The build of a model for Arm NN: TensorFlow Lite's file, if Arm NN's parser can read it."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from edgeprov.builds import sbom
from edgeprov.builds.context import BuildContext
from edgeprov.builds.recipe import Build
from edgeprov.engines.tflite import model as tflite_model
from edgeprov.models.check import refuse
from edgeprov.models.declaration import FILES
from edgeprov.models.model import Model

_PARSED = """ABS ADD ARG_MAX ARG_MIN AVERAGE_POOL_2D BATCH_MATMUL BATCH_TO_SPACE_ND CAST CEIL
CONCATENATION CONV_2D CUSTOM DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE DIV ELU EQUAL EXP
EXPAND_DIMS FLOOR_DIV FULLY_CONNECTED GATHER GATHER_ND GREATER GREATER_EQUAL HARD_SWISH
L2_NORMALIZATION LEAKY_RELU LESS LESS_EQUAL LOCAL_RESPONSE_NORMALIZATION LOG LOGICAL_NOT LOGISTIC
LOG_SOFTMAX MAXIMUM MAX_POOL_2D MEAN MINIMUM MIRROR_PAD MUL NEG NOT_EQUAL PACK PAD PADV2 POW PRELU
QUANTIZE REDUCE_MAX REDUCE_MIN REDUCE_PROD RELU RELU6 RESHAPE RESIZE_BILINEAR
RESIZE_NEAREST_NEIGHBOR REVERSE_V2 RSQRT SHAPE SIN SLICE SOFTMAX SPACE_TO_BATCH_ND SPACE_TO_DEPTH
SPLIT SPLIT_V SQRT SQUARE SQUARED_DIFFERENCE SQUEEZE STRIDED_SLICE SUB SUM TANH TILE TRANSPOSE
TRANSPOSE_CONV UNIDIRECTIONAL_SEQUENCE_LSTM UNPACK"""
"""The operators that release 23.08 can parse."""


def build(model: Model) -> Build:
    converted = tflite_model.build(model)

    def make(ctx: BuildContext) -> None:
        folder = ctx.folder / converted.name
        refuse(_unsupported(folder / FILES["tflite"]["graph"]))
        for file in folder.glob("[!.]*"):
            if file.name != sbom.FILE:
                shutil.copy(file, ctx.out)

    return Build(
        "armnn-model", f"{model.name} for Arm NN", {"revision": 2}, make, needs=(converted,)
    )


def _unsupported(file: Path) -> Iterator[str]:
    """Yield each reason why Arm NN cannot load a .tflite file."""
    from edgeprov.models import tflite_graph

    model, names, causes = tflite_graph.read(file), set(), set[str]()
    for graph in model.subgraphs:
        for operator in graph.operators or []:
            name = tflite_graph.operator_name(tflite_graph.builtin_code(model, operator))
            names.add(name)
            causes.update(_unsupported_use(name, operator, graph))
    if lacking := sorted(names - {*_PARSED.split()}):
        yield f"Arm NN cannot read {', '.join(lacking)}. Replace those operators."
    yield from sorted(causes)


def _unsupported_use(name: str, operator: Any, graph: Any) -> Iterator[str]:
    """Yield each reason why Arm NN cannot run one node of an operator that it has."""
    from ai_edge_litert.schema_py_generated import TensorType

    from edgeprov.models import tflite_graph

    tensors = graph.tensors
    if name == "FULLY_CONNECTED" and len(tflite_graph.scales(tensors[operator.inputs[1]])) > 1:
        yield (
            "Arm NN cannot run a FULLY_CONNECTED whose weights have a scale for each channel. "
            "Quantise that layer with one scale for the whole tensor."
        )
    if name == "CONV_2D":
        source, weights = (tensors[index] for index in operator.inputs[:2])
        computed = (index for each in graph.operators for index in each.outputs)
        if source.shape[3] > weights.shape[3] and operator.inputs[1] in computed:
            yield (
                "Arm NN cannot run a CONV_2D with groups whose weights are computed, as FP16 "
                "weights are. Store those weights as FP32 or INT8."
            )
    if name == "CAST" and tensors[operator.inputs[0]].type == TensorType.BOOL:
        yield "Arm NN cannot run a CAST from bool. Replace that operator."
    if name in ("PACK", "UNPACK") and operator.builtinOptions.axis < 0:
        yield f"Arm NN cannot run {name} with a negative axis. Count the axis from the front."
