"""Rockchip's NPUs, through the RKNN runtime."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

from edgeprov.build.bom import Material
from edgeprov.build.cache import Cache
from edgeprov.build.python import PythonEnvironment
from edgeprov.build.recipe import Build, Command
from edgeprov.build.toolchain import Toolchain
from edgeprov.build.workshop import Workshop
from edgeprov.engines import runner
from edgeprov.engines.base import Accelerator, Engine, Inference, Kit, Npu, Target, Trial
from edgeprov.engines.rknn import runtime, versions
from edgeprov.engines.rknn.options import RknnOptions
from edgeprov.models.declaration import ModelName
from edgeprov.models.model import Model

CALIBRATION = "calibration"
"""Its folder in the workshop."""

_HERE = Path(__file__).parent
_TOOLKIT = PythonEnvironment("rknn-toolkit2", "3.10", _HERE / "requirements.txt", "x86_64")
_SHAPE_THE_MODEL = {"platform", "quantise", "input_layout", "input_type", "pass_through"}


class Rknn(RknnOptions, Engine):
    formats = ("onnx", "rknn")
    systems = ("linux", "android")
    knobs = {"core_mask": (0, 7, 3)}

    model: ModelName = "resnet18"
    """The smoke model: an ONNX or .rknn classifier."""

    @property
    def accelerator(self) -> Accelerator:
        return "npu"

    def conflicts(self, target: Target) -> Iterator[tuple[str, str]]:
        return self.impossible(target)

    def kit(self, toolchain: Toolchain, model: Model, runs: int) -> Kit:
        library, network = runtime.build(self.sources, toolchain), self._network(model)
        flags = ["-lrknnrt", "-lm", "-Wl,--allow-shlib-undefined"]
        flags += ["-mfp16-format=ieee"] * (toolchain.arch == "armhf" and not toolchain.ndk)
        program = runner.build(_HERE / "smoke.c", "RKNN", toolchain, library, flags)
        options = self.model_dump(include={"core_mask", "pass_through", "want_float", "prealloc"})
        options["nchw"] = self.input_layout == "nchw"
        return Kit(
            model=network,
            software=(library, program),
            search_paths={"LD_LIBRARY_PATH": [f"{library.name}/lib"]},
            smoke=runner.command(program, network, runs, options),
            reduced_precision=True,
            inspected=(library,),
            demands=(self.min_driver,),
            evidence="documented",
        )

    def _network(self, model: Model) -> Build:
        toolkit = Command(("python", "toolkit.py"))

        def make(shop: Workshop) -> None:
            from edgeprov.engines.rknn import conversion

            if model.format == "rknn":
                conversion.adopt(self, shop)
            else:
                conversion.convert(self, model.declared, toolkit, shop)

        inputs = {"revision": 1, **self.model_dump(include=_SHAPE_THE_MODEL)}
        title = f"{model.name} for an {self.platform}'s NPU"
        build = Build("rknn-model", title, inputs, make, needs=(model.build,))
        if model.format == "rknn":
            return build
        build = dataclasses.replace(
            build,
            inputs=inputs | {"tolerance": model.declared.expect.tolerance},
            commands=(toolkit,),
            python=_TOOLKIT,
            scripts=(_HERE / "toolkit.py",),
        )
        if not (samples := self.calibration):
            return build
        setting = "edgeprov_rknn_calibration"
        return dataclasses.replace(
            build,
            gather=lambda shop: shop.checkout(samples, setting, into=CALIBRATION),
            materials=(Material("calibration inputs", None, sources=samples),),
        )

    def misfit(self, kit: Kit, npus: list[Npu], cache: Cache) -> str | None:
        library, toolkit = (
            cache.read(build, versions.VERSION_FILE).decode()
            for build in (*kit.inspected, kit.model)
        )
        return (
            versions.wrong_driver(npus)
            or versions.old_driver(npus[0].version, self.min_driver)
            or versions.old_runtime(library, toolkit)
        )

    def complaint(self, trial: Trial) -> str | None:
        """Only root may read the driver's version beforehand, on most kernels."""
        return versions.refusal(trial.output) or versions.old_driver(
            _driver(trial), self.min_driver
        )

    def read_smoke(self, trial: Trial) -> Inference:
        return dataclasses.replace(runner.read(trial), driver=_driver(trial))


def _driver(trial: Trial) -> str:
    return " ".join(runner.records(trial).get("driver"))
