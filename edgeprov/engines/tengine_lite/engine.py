"""Tengine Lite, on Compute Library 20.05 or on its own OpenCL back end."""

import re
from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from edgeprov.builds.command import Command
from edgeprov.builds.context import BuildContext
from edgeprov.builds.recipe import Build
from edgeprov.builds.toolchain import Toolchain, ToolVersions
from edgeprov.engines import base, ssd
from edgeprov.engines.base import Target
from edgeprov.engines.engine_setup import EngineSetup
from edgeprov.engines.output import Inference, RunOutput
from edgeprov.engines.tengine_lite import recipe
from edgeprov.models.file_names import FOLDER, PICTURE
from edgeprov.models.model import Model
from edgeprov.platforms.arch import System
from edgeprov.util.errors import EdgeprovError

_TMFILE = "model.tmfile"
_ON_BOTH = (
    "Convolution",
    "ConvolutionDepthwise",
    "InnerProduct",
    "Pooling",
    "ReLU",
    "ReLU6",
    "Eltwise",
    "Dropout",
    "Interp",
)
# Compute Library takes Softmax and Reshape too, but not in runs as short as a detector's.
_ON_GPU = {
    "acl": (*_ON_BOTH, "Resize", "Crop", "Clip"),
    "opencl": (*_ON_BOTH, "PReLU", "Upsample"),
}
_CONVERTER_ERROR = re.compile(r"^.*(file: .* failed|Could not open|cannot find save).*$", re.M)


class TengineLite(recipe.BuildOptions, ssd.SsdEngine):
    display_name = "Tengine Lite"
    fallback_patterns = (
        r"Device\(\w+\) is not found",
        "Create ACL for Op .* failed",
        "Fail to support this op",
        "find any OpenCL",
        "ocl do not support type",
        "build .* fail res:",
    )
    knobs = {"threads": (1, 2, 4)}

    threads: Annotated[int, Field(ge=1)] = 1
    """The number of CPU threads in the smoke test."""

    def opencl_lookup(self, system: System) -> base.OpenClLookup:
        return base.COMPUTE_LIBRARY if self.backend == "acl" else base.OpenClLookup()

    def conflicts(self, target: Target) -> Iterator[tuple[str, str]]:
        if self.backend == "acl" and target.arch == "x86_64":
            yield "backend", "acl compiles for Arm only. Choose opencl, or an Arm edgeprov_arch."
        if self.backend != "acl" and self.acl_sources:
            yield "acl_sources", f"This has no effect on the {self.backend} back end. Remove it."
        yield from super().conflicts(target)

    def oldest_tools(self, toolchain: Toolchain) -> ToolVersions:
        return ToolVersions() if self.cmake_wheels(toolchain) else recipe.OLDEST_TOOLS

    def setup(self, toolchain: Toolchain, model: Model, runs: int) -> EngineSetup:
        built = recipe.library(self, toolchain)
        network = self._model(model, toolchain)
        program = f"{built.name}/bin/{recipe.EXAMPLE}"
        arguments = ("-m", f"{network.name}/{_TMFILE}", "-i", f"{network.name}/{PICTURE}")
        counts = ("-r", str(runs + 1), "-t", str(self.threads))
        return EngineSetup(
            model=network,
            software=(built,),
            search_paths={"LD_LIBRARY_PATH": [f"{built.name}/lib"]},
            libraries=("tengine-lite",),
            smoke=Command((f"{program}_{self.backend}", *arguments, *counts)),
            on_cpu=Command((program, *arguments, *counts)),
        )

    def _model(self, model: Model, toolchain: Toolchain) -> Build:
        converter = recipe.converter(self, toolchain.controller)
        on_gpu = _ON_GPU[self.backend]
        argv = [f"{converter.name}/bin/convert_tool", "-f", "caffe", "-p", ssd.PROTOTXT]
        argv += ["-m", f"{FOLDER}/{ssd.CAFFEMODEL}", "-o", f"out/{_TMFILE}"]
        convert = Command(tuple(argv))

        def make(ctx: BuildContext) -> None:
            ssd.prepare(ctx, on_gpu, input_layer=None)
            output = ctx.run(convert)
            # The converter reports success even if it could not read a file.
            if (error := _CONVERTER_ERROR.search(output)) or not (ctx.out / _TMFILE).exists():
                cause = error[0] if error else "It wrote no model."
                raise EdgeprovError(f"The converter failed: {cause}\nThe full log is in {ctx.log}")

        return Build(
            name="tengine_lite-model",
            title=f"{model.name} for Tengine Lite",
            inputs={"revision": 1, "on_gpu": on_gpu},
            make=make,
            commands=(convert,),
            needs=(model.build, converter),
        )

    def read_smoke(self, run_output: RunOutput) -> Inference:
        timing = rf"Repeat (\d+) times, thread \d+, avg time {ssd.NUMBER} ms, max_time {ssd.NUMBER}"
        found = ssd.find(timing, run_output.text, "timing")
        runs = int(found[1])
        mean = float(found[2])
        slowest = float(found[3])
        # The program has no warm-up, so its slowest run is its first.
        steady = (mean * runs - slowest) / (runs - 1) if runs > 1 else mean
        return Inference(ssd.detections(run_output.text), runs, steady, slowest)
