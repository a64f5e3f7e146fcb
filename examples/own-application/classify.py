#!/usr/bin/env python3
"""Classify a picture on the GPU, with the model that edgeprov has deployed."""

import argparse
import os
import sys
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, load_delegate

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--expect", type=int, help="fail unless this is the class")
arguments = parser.parse_args()

folder = Path(os.environ["EDGEPROV_ROOT"], "models/tflite/resnet18")
on_gpu = load_delegate("libtflite_gpu_delegate.so")
interpreter = Interpreter(str(folder / "model.tflite"), experimental_delegates=[on_gpu])
interpreter.allocate_tensors()
[picture], [scores] = interpreter.get_input_details(), interpreter.get_output_details()

# The smoke test's input takes the place of a camera's picture.
pixels = np.fromfile(folder / "input.bin", picture["dtype"]).reshape(picture["shape"])
interpreter.set_tensor(picture["index"], pixels)
interpreter.invoke()

found = int(interpreter.get_tensor(scores["index"]).argmax())
print(f"class {found}")
if arguments.expect not in (None, found):
    sys.exit("classify: the class is wrong")
