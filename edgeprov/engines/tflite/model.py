"""The build of a model as a .tflite file, with the inputs of its smoke test."""

import dataclasses
from pathlib import Path

from edgeprov.builds.command import Command
from edgeprov.builds.context import BuildContext
from edgeprov.builds.python_env import PythonEnvironment
from edgeprov.builds.recipe import Build
from edgeprov.engines import smoke_program
from edgeprov.models.model import Model

_HERE = Path(__file__).parent
_ONNX2TF = PythonEnvironment("onnx2tf", "3.12", _HERE / "requirements.txt")
_SCRIPT = _HERE / "run_onnx2tf.py"
_CONVERT = Command(("python", _SCRIPT.name), {"TQDM_DISABLE": "1", "PYTHONHASHSEED": "0"})


def build(model: Model) -> Build:
    def make(ctx: BuildContext) -> None:
        from edgeprov.engines.tflite import conversion

        if model.format == "onnx":
            conversion.from_onnx(model.declared, _CONVERT, ctx)
        else:
            conversion.from_tflite(ctx)

    title = f"{model.name} for TensorFlow Lite"
    plain = Build("tflite-model", title, {"revision": 3}, make, needs=(model.build,))
    if model.format != "onnx":
        return plain
    scripts = (_SCRIPT, _HERE / "onnx_rewrites.py")
    return dataclasses.replace(plain, commands=(_CONVERT,), python=_ONNX2TF, scripts=scripts)


def input_file(model: Model, sample: Path) -> tuple[str, bytes]:
    from edgeprov.engines.tflite.conversion import input_values

    values = input_values(sample, from_onnx=model.format == "onnx")
    return smoke_program.INPUT, b"".join(each.tobytes() for each in values)
