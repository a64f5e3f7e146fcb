"""Tengine Lite, on Compute Library 20.05 or on its own OpenCL back end."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import Field

from edgeprov.arch import System
from edgeprov.build.recipe import Build, Command
from edgeprov.build.toolchain import Toolchain
from edgeprov.build.workshop import Workshop
from edgeprov.config.fields import AnyCase
from edgeprov.engines import base, ssd
from edgeprov.engines.base import Engine, Inference, Kit, Target, Trial
from edgeprov.engines.tengine_lite import recipe
from edgeprov.errors import EdgeprovError
from edgeprov.models.declaration import ModelName
from edgeprov.models.model import FOLDER, PICTURE, Model
from edgeprov.sources.choice import FileSources, TreeSources

_TMFILE = "model.tmfile"
_ON_BOTH = (
    *("Convolution", "ConvolutionDepthwise", "InnerProduct", "Pooling", "ReLU", "ReLU6"),
    *("Eltwise", "Dropout", "Interp"),
)
# Compute Library takes Softmax and Reshape too, but not in runs as short as a detector's.
_ON_GPU = {
    "acl": (*_ON_BOTH, "Resize", "Crop", "Clip"),
    "opencl": (*_ON_BOTH, "PReLU", "Upsample"),
}
_COMPLAINTS = (
    *(r"Device\(\w+\) is not found", "Create ACL for Op .* failed", "Fail to support this op"),
    *("find any OpenCL", "ocl do not support type", "build .* fail res:"),
)
_CONVERTER_FAULT = re.compile(r"^.*(file: .* failed|Could not open|cannot find save).*$", re.M)


class TengineLite(Engine):
    formats = ("caffe",)
    detects = True
    knobs = {"threads": (1, 2, 4)}

    model: ModelName = "mobilenet_ssd"
    """The smoke model: a Caffe MobileNet-SSD."""
    backend: Annotated[recipe.Backend, AnyCase] = "acl"
    """What drives the GPU. `acl` is a Compute Library 20.05 of its own, for Arm only. `opencl` is
    Tengine's own kernels, for a GPU-type device only."""
    sources: TreeSources | None = None
    """Where to get the source. By default upstream's git, at a commit of `tengine-lite`."""
    acl_sources: TreeSources | None = None
    """Where to get the source of its Compute Library, 20.05."""
    cmake: FileSources | None = None
    """`url` or `file` sources of a wheel of PyPI's `cmake`. By default Ubuntu 18.04 gets one, and
    others use their own CMake."""
    threads: Annotated[int, Field(ge=1)] = 1
    """The CPU threads of the smoke runs."""

    def loading(self, system: System) -> base.Loading:
        return base.COMPUTE_LIBRARY if self.backend == "acl" else base.Loading()

    def feed(self, model: Model, sample: Path) -> tuple[str, bytes]:
        return ssd.feed(sample)

    def conflicts(self, target: Target) -> Iterator[tuple[str, str]]:
        if self.backend == "acl" and target.arch == "x86_64":
            yield "backend", "acl compiles for Arm only; choose opencl, or an Arm edgeprov_arch"
        if self.backend != "acl" and self.acl_sources:
            yield "acl_sources", f"has no effect on the {self.backend} back end; remove it"
        yield from ssd.conflicts(target.model)

    def kit(self, toolchain: Toolchain, model: Model, runs: int) -> Kit:
        built = recipe.library(self.backend, self.sources, self.acl_sources, self.cmake, toolchain)
        network = self._model(model, toolchain)
        program = f"{built.name}/bin/{recipe.EXAMPLE}"
        arguments = ("-m", f"{network.name}/{_TMFILE}", "-i", f"{network.name}/{PICTURE}")
        counts = ("-r", str(runs + 1), "-t", str(self.threads))
        return Kit(
            model=network,
            software=(built,),
            search_paths={"LD_LIBRARY_PATH": [f"{built.name}/lib"]},
            smoke=Command((f"{program}_{self.backend}", *arguments, *counts)),
            on_cpu=Command((program, *arguments, *counts)),
            evidence="documented",
        )

    def _model(self, model: Model, toolchain: Toolchain) -> Build:
        converter = recipe.converter(self.sources, toolchain.controller)
        on_gpu = _ON_GPU[self.backend]
        convert = Command(
            (
                *(f"{converter.name}/bin/convert_tool", "-f", "caffe", "-p", ssd.PROTOTXT),
                *("-m", f"{FOLDER}/{ssd.CAFFEMODEL}", "-o", f"out/{_TMFILE}"),
            )
        )

        def make(shop: Workshop) -> None:
            ssd.prepare(shop, on_gpu, input_layer=None)
            output = shop.run(convert)
            # It reports success even after a file that it could not read.
            if (fault := _CONVERTER_FAULT.search(output)) or not (shop.out / _TMFILE).exists():
                cause = fault[0] if fault else "it wrote no model"
                raise EdgeprovError(f"the converter failed: {cause}\nThe whole log: {shop.log}")

        return Build(
            "tengine_lite-model",
            f"{model.name} for Tengine Lite",
            {"revision": 1, "on_gpu": on_gpu},
            make,
            commands=(convert,),
            needs=(model.build, converter),
        )

    def complaint(self, trial: Trial) -> str | None:
        return ssd.complaint(trial.output, _COMPLAINTS)

    def read_smoke(self, trial: Trial) -> Inference:
        timing = rf"Repeat (\d+) times, thread \d+, avg time {ssd.NUMBER} ms, max_time {ssd.NUMBER}"
        found = ssd.find(timing, trial.output, "timing")
        runs, mean, slowest = int(found[1]), float(found[2]), float(found[3])
        # It makes no warm-up, so its slowest run is its first.
        steady = (mean * runs - slowest) / (runs - 1) if runs > 1 else mean
        return Inference(ssd.detections(trial.output), runs, steady, slowest)
