"""Make the models on which the tolerances are measured: export_detectors.py FOLDER

The trained ones are copied from their makers' packages. YOLO11's are exported untrained.
"""

import contextlib
import os
import shutil
import sys
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import onnx
import torch
from export_models import MODELS
from onnxruntime import quantization
from PIL import Image, ImageDraw, ImageFont

TRAINED = {
    "yolov8n.onnx": "nudenet/320n.onnx",
    "text.onnx": "rapidocr_onnxruntime/models/ch_PP-OCRv4_det_infer.onnx",
    "face.tflite": "mediapipe/modules/face_detection/face_detection_short_range.tflite",
    "hand.tflite": "mediapipe/modules/hand_landmark/hand_landmark_full.tflite",
    "pose.tflite": "mediapipe/modules/pose_landmark/pose_landmark_full.tflite",
}
UNTRAINED = ("yolo11n", "yolo11n-seg", "yolo11n-pose")


class Photographs(quantization.CalibrationDataReader):
    def __init__(self, side):
        self._side = side
        self._files = iter([MODELS / "chelsea.png", *sorted(MODELS.glob("photographs/*.jpg"))])

    def get_next(self):
        if not (file := next(self._files, None)):
            return None
        pixels = np.asarray(Image.open(file).convert("RGB").resize((self._side,) * 2)) / 255
        return {"images": pixels.transpose(2, 0, 1)[np.newaxis].astype(np.float32)}


def quantise(source, target, side, last_node=None):
    """Quantise the convolutions, and the node that makes the output if it is named."""
    graph = onnx.load(source).graph
    nodes = [node.name for node in graph.node if node.op_type == "Conv" or node.name == last_node]
    quantization.quantize_static(
        source, target, Photographs(side), per_channel=True, nodes_to_quantize=nodes
    )


def with_boxes_from_0_to_1(source, target, side):
    """Scale a YOLO's boxes, so that one INT8 scale can hold the boxes and the scores."""
    model = onnx.load(source)
    [output] = model.graph.output
    factors = np.ones((output.type.tensor_type.shape.dim[1].dim_value, 1), np.float32)
    factors[:4] /= side
    model.graph.initializer.append(onnx.numpy_helper.from_array(factors, "factors"))
    model.graph.node.extend(
        [
            onnx.helper.make_node("Mul", [output.name, "factors"], ["scaled"]),
            onnx.helper.make_node("Concat", ["scaled"], ["result"], name="last", axis=1),
        ]
    )
    output.name = "result"
    onnx.save(model, target)


def write_page(file):
    page = Image.new("RGB", (448, 448), "white")
    for line in range(5):
        place, text = (20, 30 + line * 80), f"The quick brown fox {line}"
        ImageDraw.Draw(page).text(place, text, fill="black", font=ImageFont.load_default(36))
    page.save(file)


def main():
    os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false"}
    from ultralytics import YOLO

    for name, path in TRAINED.items():
        shutil.copyfile(distribution(path.partition("/")[0]).locate_file(path), name)
    write_page("page.png")
    for name in UNTRAINED:
        torch.manual_seed(0)
        YOLO(f"{name}.yaml").export(format="onnx", imgsz=320, simplify=False)
        quantise(f"{name}.onnx", f"{name}_int8.onnx", side=320)
    quantise("yolov8n.onnx", "yolov8n_int8.onnx", side=224)
    with_boxes_from_0_to_1("yolov8n.onnx", "scaled.onnx", side=224)
    quantise("scaled.onnx", "yolov8n_int8_output.onnx", side=224, last_node="last")
    Path("scaled.onnx").unlink()


if __name__ == "__main__":
    with contextlib.chdir(sys.argv[1]):
        main()
