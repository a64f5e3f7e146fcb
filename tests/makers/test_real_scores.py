"""Real detectors on the real TensorFlow Lite, with their scores alone spoilt on the board.

docs/contributing.md says how to make the files.
"""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from edgeprov.builds.archive import extract_files
from edgeprov.builds.cache import Cache
from edgeprov.engines.tflite import model as tflite_model
from edgeprov.models import tflite_graph
from edgeprov.plan.planner import offline_plan
from support.lab import VIRTUAL, board_of, make
from support.panfrost import LlvmpipeLab

FOLDER = os.environ.get("EDGEPROV_TEST_MODELS", "")
CLASSES = {"yolov8n": 18, "yolo11n": 80, "yolo11n-seg": 80, "yolo11n-pose": 80}
"""The scores are that many rows of the first output, after the four rows of the boxes."""
FLOAT = [f"{name}.onnx" for name in CLASSES]
INT8 = [*(f"{name}_int8.onnx" for name in CLASSES), "yolov8n_int8_output.onnx"]

pytestmark = [
    pytest.mark.makers,
    pytest.mark.needs("chroot", "engine tools"),
    pytest.mark.skipif(not FOLDER, reason="EDGEPROV_TEST_MODELS is not set"),
]


def replace_scores(file, classes, constant):
    """Append a MUL and an ADD that keep every value of the first output but the scores."""
    model = tflite_graph.read(file)
    graph = model.subgraphs[0]
    shape = list(graph.tensors[graph.outputs[0]].shape)
    is_score = np.zeros(shape, bool)
    is_score[:, 4 : 4 + classes] = True

    def tensor(buffer=0):
        name = f"added{len(graph.tensors)}"
        graph.tensors.append(schema.TensorT(shape, schema.TensorType.FLOAT32, buffer, name))
        return len(graph.tensors) - 1

    last, *others = graph.outputs
    for name, values in (("MUL", ~is_score), ("ADD", is_score * constant)):
        code = getattr(schema.BuiltinOperator, name)
        model.buffers.append(schema.BufferT(values.astype("f4").ravel().view(np.uint8)))
        model.operatorCodes.append(schema.OperatorCodeT(code, builtinCode=code))
        fed, last = [last, tensor(len(model.buffers) - 1)], tensor()
        options = {
            "builtinOptionsType": getattr(schema.BuiltinOptions, f"{name.title()}Options"),
            "builtinOptions": getattr(schema, f"{name.title()}OptionsT")(),
        }
        operator = schema.OperatorT(len(model.operatorCodes) - 1, fed, [last], **options)
        graph.operators.append(operator)
    graph.outputs, model.signatureDefs = [last, *others], None
    tflite_graph.write(model, file)


def store_spoilt(build, classes, constant, original: Cache, spoilt: Cache, folder):
    with original.open(build) as archive:
        extract_files(archive, folder)
    replace_scores(folder / "model.tflite", classes, constant)
    for listing in folder.glob(".*"):
        listing.unlink()
    for link in spoilt.root.glob(f"builds/{build.key}.*"):
        link.unlink()
    spoilt.store(build, folder, original.metadata(build).provenance)


@pytest.mark.parametrize(("precision", "files"), [("fp32", FLOAT), ("fp16", FLOAT), ("int8", INT8)])
def test_right_scores_pass_with_a_margin_and_constant_ones_fail(
    lab, warm_cache, tmp_path, precision, files
):
    variables = {
        "edgeprov_engines": ["tflite"],
        "edgeprov_models": {name: str(Path(FOLDER, name).absolute()) for name in files},
        "edgeprov_tflite_model": files,
        "edgeprov_tflite_precision_loss": precision == "fp16",
        "edgeprov_tflite_min_delegated": 1,
        "edgeprov_smoke_timeout": 1800,
    }
    board = board_of(**VIRTUAL | variables)
    builds = offline_plan(board).builds(["tflite"])
    for build in builds:
        make(warm_cache, build)
    lab.link_builds(warm_cache, builds)
    if precision == "fp16":
        lab = LlvmpipeLab(tmp_path / "mesa", lab.cache, "Mali-G52 MC4 (Panfrost)")
    lab.write(**variables)

    def tolerances_used():
        smokes = lab.provision().board["smoke"]
        lab.edgeprov("remove", "--board", "board")
        print(precision, used := {each["model"]: each["tolerance_used"] for each in smokes})
        return [used[name] for name in files], {each["verdict"] for each in smokes}

    used, verdicts = tolerances_used()
    assert max(used) < 0.75
    # After rounding, an untrained model can give the same output for any input. That is unproven.
    assert verdicts <= ({"passed"} if precision == "fp32" else {"passed", "unproven"})
    for constant in (0, 0.3):
        for name in files:
            classes = CLASSES[name.removesuffix(".onnx").partition("_")[0]]
            build, folder = tflite_model.build(board.model(name)), tmp_path / "spoilt"
            store_spoilt(build, classes, constant, warm_cache, lab.cache, folder)
            shutil.rmtree(folder)
        used, verdicts = tolerances_used()
        assert (min(used) > 1.25, verdicts) == (True, {"failed"})
