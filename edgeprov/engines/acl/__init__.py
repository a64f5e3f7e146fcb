"""Arm Compute Library, on OpenCL."""

from collections.abc import Iterator

from edgeprov.arch import Arch
from edgeprov.build.toolchain import Toolchain
from edgeprov.engines.acl import library, smoke
from edgeprov.engines.acl.options import AclOptions
from edgeprov.engines.acl.releases import TESTED_VERSION
from edgeprov.engines.base import Engine, Inference, Kit
from edgeprov.models.smoke import SmokeModel

_RUN = {("x86_64", None), ("arm64", None), ("arm64", "bullseye")}
"""The architectures and compilers with which the tested version has run inference."""


class Acl(AclOptions, Engine):
    def conflicts(self, arch: Arch) -> Iterator[tuple[str, str]]:
        return self.impossible(arch)

    def kit(self, toolchain: Toolchain, model: SmokeModel, runs: int) -> Kit:
        built = library.build(self, toolchain)
        runner, network = smoke.runner(self.release, toolchain, built), smoke.network(model)
        compiler = toolchain.release.codename if toolchain.release else None
        has_run = self.version == TESTED_VERSION and (toolchain.arch, compiler) in _RUN
        return Kit(
            parts=(built, runner, network),
            search_paths={
                "LD_LIBRARY_PATH": [f"{built.name}/lib"],
                "PKG_CONFIG_PATH": [f"{built.name}/lib/pkgconfig"],
            },
            smoke_command=(f"./{runner.name}/{smoke.PROGRAM}", network.name, str(runs)),
            evidence="run" if has_run else "documented",
        )

    def read_smoke(self, output: list[str]) -> Inference:
        return smoke.read(output)
