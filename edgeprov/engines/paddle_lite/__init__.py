"""Paddle Lite, on its OpenCL back end."""

from collections.abc import Iterator

from edgeprov.build.toolchain import Toolchain
from edgeprov.engines.base import Engine, Inference, Kit, Target, Trial
from edgeprov.engines.paddle_lite import conversion, demo, recipe
from edgeprov.engines.paddle_lite.options import PaddleLiteOptions
from edgeprov.models.declaration import ModelName
from edgeprov.models.model import Model


class PaddleLite(PaddleLiteOptions, Engine):
    formats = ("onnx", "paddle")
    systems = ("linux", "android", "macos", "windows")

    model: ModelName = "mobilenet_v1"
    """The smoke model."""

    def conflicts(self, target: Target) -> Iterator[tuple[str, str]]:
        return self.impossible(target.arch, target.system)

    def kit(self, toolchain: Toolchain, model: Model, runs: int) -> Kit:
        built, network = recipe.build(self, toolchain), conversion.build(model, toolchain.arch)
        programs = [demo.build(self, toolchain, built)] if toolchain.system in demo.SYSTEMS else []
        return Kit(
            model=network,
            software=(built, *programs),
            search_paths={"LD_LIBRARY_PATH": [f"{built.name}/lib"]},
            smoke=demo.command(self, network.name, runs, on_gpu=True),
            on_cpu=demo.command(self, network.name, runs, on_gpu=False),
            reduced_precision=self.precision != "fp32",
            evidence="documented",
        )

    def complaint(self, trial: Trial) -> str | None:
        return demo.complaint(trial.output)

    def read_smoke(self, trial: Trial) -> Inference:
        return demo.read(trial.output)
