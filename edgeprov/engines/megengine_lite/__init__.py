"""MegEngine Lite, on the CPU or, from a source that has that back end, on a Rockchip NPU."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import Field

from edgeprov.build.cache import Cache
from edgeprov.build.python import PythonEnvironment
from edgeprov.build.recipe import Build, Command
from edgeprov.build.toolchain import Toolchain
from edgeprov.build.workshop import Workshop
from edgeprov.config.fields import AnyCase
from edgeprov.engines import runner
from edgeprov.engines.base import Accelerator, Engine, Inference, Kit, Npu, Target, Trial
from edgeprov.engines.megengine_lite import library
from edgeprov.engines.rknn import versions
from edgeprov.models.declaration import ModelName
from edgeprov.models.model import INPUT, Model
from edgeprov.sources.choice import TreeSources

_HERE = Path(__file__).parent
_MEGENGINE = PythonEnvironment("megengine", "3.10", _HERE / "requirements.txt", "x86_64")
_DUMP = Command(
    ("python", "dump.py", "layers.json", "weights.npz", "out/model"), {"CUDA_VISIBLE_DEVICES": ""}
)


class MegengineLite(Engine):
    formats = ("onnx", "mge", "rknn")
    systems = ("linux", "android")
    knobs = {"threads": (1, 2, 4)}

    model: ModelName = "resnet18"
    """The smoke model. For `mge`, a .mge classifier or simple ONNX. For `rknn`, a .rknn one."""
    backend: Annotated[library.Backend, AnyCase] = "mge"
    """`mge` runs on the CPU. `rknn` is for Android, and needs a source that has it."""
    sources: TreeSources | None = None
    """Where to get MegEngine's source, with its submodules. By default upstream's git."""
    prebuilt: TreeSources | None = None
    """A folder or archive of a finished build's install/lite, to use in place of a source. x86_64
    needs one."""
    threads: Annotated[int, Field(ge=1, le=1024)] = 1
    """The CPU threads of the smoke run."""

    @property
    def accelerator(self) -> Accelerator:
        return "npu" if self.backend == "rknn" else "cpu"

    def feed(self, model: Model, sample: Path) -> tuple[str, bytes]:
        import numpy as np

        return runner.INPUT, np.load(sample / INPUT).tobytes()

    def conflicts(self, target: Target) -> Iterator[tuple[str, str]]:
        on_npu = self.backend == "rknn"
        if self.sources and self.prebuilt:
            yield "sources", "has no effect beside edgeprov_megengine_lite_prebuilt; remove one"
        if target.arch == "x86_64" and (on_npu or not self.prebuilt):
            yield "", "it is built for Arm only; a virtual board needs edgeprov_arch"
        if on_npu and target.system != "android":
            yield "backend", "rknn is built for Android only; choose mge, or the engine rknn"
        elif on_npu and not (self.sources or self.prebuilt):
            own = "Give one that has it in edgeprov_megengine_lite_sources, or use the engine rknn"
            yield "backend", f"{library.NO_RKNN}. {own}"
        elif on_npu != (target.model.format == "rknn"):
            formats = "rknn" if on_npu else "onnx or mge"
            yield "model", f"the {self.backend} back end takes a model that is {formats}"

    def kit(self, toolchain: Toolchain, model: Model, runs: int) -> Kit:
        on_npu, network = self.backend == "rknn", _network(model)
        if self.prebuilt:
            built = library.prebuilt(self.backend, self.prebuilt, toolchain)
        else:
            built = library.built(self.backend, self.sources, toolchain)
        flags = ["-isystem", f"{built.name}/include/lite", *["-DRKNN"] * on_npu]
        flags += ["-llite_shared", "-Wl,--allow-shlib-undefined"]
        program = runner.build(_HERE / "smoke.c", "MegEngine Lite", toolchain, built, flags)
        nchw = model.declared.input.layout == "nchw"
        options = {"nchw": nchw} if on_npu else {"threads": self.threads}
        return Kit(
            model=network,
            software=(built, program),
            search_paths={"LD_LIBRARY_PATH": [f"{built.name}/lib"]},
            smoke=runner.command(program, network, runs, options),
            reduced_precision=on_npu,
            evidence="documented",
        )

    def misfit(self, kit: Kit, npus: list[Npu], cache: Cache) -> str | None:
        return versions.wrong_driver(npus) if self.backend == "rknn" else None

    def complaint(self, trial: Trial) -> str | None:
        return versions.refusal(trial.output) if self.backend == "rknn" else None

    def read_smoke(self, trial: Trial) -> Inference:
        return runner.read(trial)


def _network(model: Model) -> Build:
    def make(shop: Workshop) -> None:
        from edgeprov.engines.megengine_lite.conversion import convert

        convert(model.format, _DUMP, shop)

    title = f"{model.name} for MegEngine Lite"
    build = Build("megengine_lite-model", title, {"revision": 1}, make, needs=(model.build,))
    if model.format != "onnx":
        return build
    return dataclasses.replace(
        build, commands=(_DUMP,), python=_MEGENGINE, scripts=(_HERE / "dump.py",)
    )
