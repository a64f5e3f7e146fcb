"""Arm Compute Library, on OpenCL."""

from collections.abc import Iterator

from edgeprov.build.recipe import Command
from edgeprov.build.toolchain import Toolchain
from edgeprov.engines.acl import library, smoke
from edgeprov.engines.acl.options import AclOptions
from edgeprov.engines.acl.releases import TESTED_VERSION
from edgeprov.engines.base import Engine, Inference, Kit, Target, Trial, toolchain_evidence
from edgeprov.models.declaration import ModelName
from edgeprov.models.model import Model

_RUN = {("x86_64", None), ("arm64", None), ("arm64", "bullseye")}


class Acl(AclOptions, Engine):
    formats = ("onnx",)

    model: ModelName = "resnet18"
    """The smoke model."""

    def conflicts(self, target: Target) -> Iterator[tuple[str, str]]:
        return self.impossible(target.arch)

    def kit(self, toolchain: Toolchain, model: Model, runs: int) -> Kit:
        built = library.build(self, toolchain, "edgeprov_acl_sources")
        runner, network = smoke.runner(self.release, toolchain, built), smoke.network(model)
        return Kit(
            model=network,
            software=(built, runner),
            search_paths={
                "LD_LIBRARY_PATH": [f"{built.name}/lib"],
                "PKG_CONFIG_PATH": [f"{built.name}/lib/pkgconfig"],
            },
            smoke=Command((f"{runner.name}/{smoke.PROGRAM}", network.name, str(runs))),
            evidence=toolchain_evidence(toolchain, _RUN if self.version == TESTED_VERSION else ()),
        )

    def complaint(self, trial: Trial) -> str | None:
        return smoke.layers_on_cpu(trial.stdout)

    def read_smoke(self, trial: Trial) -> Inference:
        return smoke.read(trial.stdout)
