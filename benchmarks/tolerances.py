"""How much of their tolerance right answers use, on real models in each precision."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.lab import lab_of

_ON_POCL = {"engines": ["tflite", "armnn"]}
_IN_FP16 = {
    "engines": ["armnn"],  # TensorFlow Lite's FP16 crashes Debian 13's Rusticl.
    "virtual_opencl": "rusticl",
    "build_release": "controller",
    "env": {"RUSTICL_FEATURES": "fp16"},
    "armnn_fp16": True,
}
_TRAINED = (
    "resnet50.onnx", "mobilenet_v2.onnx", "mobilenet_v3.onnx", "yolov8n.onnx", "text.onnx",
    "face.tflite", "hand.tflite", "pose.tflite",
)  # fmt: skip
_QUANTISED = (
    "resnet50_int8.onnx", "mobilenet_v2_int8.onnx", "mobilenet_v2_int8.tflite",
    "mobilenet_v3_int8.tflite", "yolov8n_int8.onnx", "yolov8n_int8_output.onnx",
)  # fmt: skip


def tolerances(folder: Path) -> Iterator[str]:
    """FP32 and INT8 on PoCL, and FP16 on Rusticl. See docs/contributing.md for the models."""
    if not (exported := os.environ.get("EDGEPROV_TEST_MODELS")):
        yield "skipped, because EDGEPROV_TEST_MODELS is not set"
        return
    models = Path(exported).absolute()
    for precision, variables, names in (
        ("FP32", _ON_POCL, _TRAINED),
        ("INT8", _ON_POCL, _QUANTISED),
        ("FP16", _IN_FP16, _TRAINED),
    ):
        chosen = {f"{engine}_model": list(names) for engine in ("tflite", "armnn")}
        chosen_models = {name: _declaration(models, name) for name in names}
        common = {"models": chosen_models, "smoke_runs": 1, **chosen}
        with lab_of(folder / precision, ["board"], **variables, **common) as lab:
            [board] = replace(lab, may_fail=True).edgeprov("provision").boards
        for smoke in board.smoke:
            used = smoke.tolerance_used
            result = smoke.cause if used is None else f"{used:.1%} of the tolerance"
            yield f"{precision}, {smoke.engine} {smoke.model}: {smoke.verdict}, {result}"
        if not board.smoke:
            yield f"{precision}: {board.error}"


def _declaration(models: Path, name: str) -> dict[str, object]:
    """The text detector finds nothing in the cat, so it gets a page."""
    picture = {"image": str(models / "page.png")} if name == "text.onnx" else {}
    return {"graph": str(models / name), "input": picture}
