"""From a declared model to the two .nb files of a smoke run, with the makers' own tools."""

import re
from pathlib import Path

from edgeprov.arch import Arch
from edgeprov.build.python import PythonEnvironment
from edgeprov.build.recipe import Build, Command
from edgeprov.build.workshop import CommandError, Workshop
from edgeprov.engines.paddle_lite.options import VERSION
from edgeprov.errors import EdgeprovError
from edgeprov.models import model as declared
from edgeprov.models.check import Findings, Outline, refuse_unrunnable
from edgeprov.models.model import Model

GPU_MODEL, CPU_MODEL, INPUT, SHAPE = "opencl.nb", "cpu.nb", "input.txt", "shape.txt"

_HERE = Path(__file__).parent
_TOOLS = PythonEnvironment("paddlelite", "3.10", _HERE / "requirements.txt", "x86_64")
_OUTLINER = _HERE / "outline.py"
_UNSUPPORTED = re.compile(r"These unsupported ops are: '(.*?)'")
_UNTRANSLATED = re.compile(r"^========== (\w+) =+$", re.MULTILINE)
# A .nb names each kernel as OPERATOR/ALIAS/TARGET/PRECISION/LAYOUT, after the text's length.
_KERNEL = re.compile(rb"\0\0\0([a-z]\w*)/\w+/(\d+)/\d+/\d+\0")
_OPENCL = b"5"
_VERSION_FIELD = slice(2, 18)
_PLUMBING = {"feed", "fetch", "io_copy", "io_copy_once", "layout", "layout_once", "calib"}


def build(model: Model, arch: Arch) -> Build:
    cpu, folder = "x86" if arch == "x86_64" else "arm", declared.FOLDER
    if model.format == "onnx":
        program = "paddle/inference_model/model"
        first = Command(
            (
                *("x2paddle", "--framework=onnx", f"--model={folder}/{declared.ONNX}"),
                *("--save_dir=paddle", "--disable_feedback=True"),  # Or it reports its use.
            )
        )
    else:
        program, outline = f"{folder}/model", f"{folder}/{declared.OUTLINE}"
        first = Command(("python", _OUTLINER.name, f"{program}.pdmodel", outline))
    opt = (
        "paddle_lite_opt",
        f"--model_file={program}.pdmodel",
        f"--param_file={program}.pdiparams",
    )
    conversions = [
        Command((*opt, f"--valid_targets={targets}", f"--optimize_out=out/{Path(name).stem}"))
        for name, targets in ((GPU_MODEL, f"opencl,{cpu}"), (CPU_MODEL, cpu))
    ]

    def make(shop: Workshop) -> None:
        if model.format == "paddle":
            _run(shop, first)
        outline = Outline.model_validate_json((shop.folder / folder / declared.OUTLINE).read_text())
        refuse_unrunnable(outline)
        fed, shape = outline.tensors[0], model.declared.input.shape
        if shape and fed.shape != shape:
            raise EdgeprovError(
                f"its input {fed.name} has the shape {fed.shape}; correct input.shape"
            )
        for command in [first] * (model.format == "onnx") + conversions:
            _run(shop, command)
        for name in (GPU_MODEL, CPU_MODEL):
            _clear_padding(shop.out / name)
        Findings.of(on_cpu((shop.out / GPU_MODEL).read_bytes()), outline.tensors).write(shop.out)
        _write_input(shop.folder / folder, shop.out)

    return Build(
        "paddle_lite-model",
        f"{model.name} for Paddle Lite",
        {"revision": 1},
        make,
        commands=(first, *conversions),
        needs=(model.build,),
        python=_TOOLS,
        scripts=(_OUTLINER,),
    )


def _run(shop: Workshop, command: Command) -> None:
    try:
        shop.run(command)
    except CommandError as error:
        if found := _UNSUPPORTED.search(error.output):
            lack = f"Paddle Lite {VERSION} has no kernel, on the GPU or the CPU, for: {found[1]}"
        elif names := _UNTRANSLATED.findall(error.output):
            lack = f"X2Paddle cannot translate: {', '.join(names)}"
        else:
            raise
        raise EdgeprovError(f"{lack}. Replace that in the model") from error


def _clear_padding(model: Path) -> None:
    """opt fills the rest of the version's field with whatever was in its memory."""
    content = bytearray(model.read_bytes())
    content[_VERSION_FIELD] = content[_VERSION_FIELD].partition(b"\0")[0].ljust(16, b"\0")
    model.write_bytes(content)


def on_cpu(converted: bytes) -> list[str]:
    """The operators for which opt chose no OpenCL kernel."""
    if converted[_VERSION_FIELD].partition(b"\0")[0] != VERSION.encode():
        raise EdgeprovError(f"opt wrote a model that is not of version {VERSION}")
    kernels = [(name.decode(), target) for name, target in _KERNEL.findall(converted)]
    work = [(name, target) for name, target in kernels if name not in _PLUMBING]
    if all(target != _OPENCL for _, target in work):
        raise EdgeprovError("none of its operators has an OpenCL kernel, so it proves nothing")
    return [name for name, target in work if target != _OPENCL]


def input_text(folder: Path) -> str:
    import numpy as np

    return "".join(f"{value:.9g}\n" for value in np.load(folder / declared.INPUT).ravel().tolist())


def _write_input(folder: Path, out: Path) -> None:
    import numpy as np

    (out / INPUT).write_text(input_text(folder))
    (out / SHAPE).write_text(",".join(map(str, np.load(folder / declared.INPUT).shape)))
