"""The smoke test: the program, the model in the form that it reads, and its output."""

import dataclasses
from pathlib import Path

from edgeprov.builds.command import Command
from edgeprov.builds.context import BuildContext
from edgeprov.builds.recipe import Build
from edgeprov.builds.toolchain import Toolchain
from edgeprov.engines import smoke_program
from edgeprov.engines.acl import layout
from edgeprov.engines.acl.releases import AclRelease
from edgeprov.engines.output import Inference, RunOutput
from edgeprov.models.file_names import FOLDER
from edgeprov.models.model import Model

PROGRAM = "acl-smoke"
_SOURCE, _NETWORK = (Path(__file__).with_name(name) for name in ("smoke.cpp", "network.h"))


def program(release: AclRelease, toolchain: Toolchain, library: Build) -> Build:
    argv = [toolchain.cxx, f"-std={release.standard}", "-O1", *release.forced_includes]
    if not release.since("20.02"):
        argv.append("-DBEFORE_20_02")
    argv += ["-isystem", f"{library.name}/include", _SOURCE.name, "-o", f"out/{PROGRAM}"]
    argv += [f"-L{library.name}/lib", *layout.link_flags(release)]
    title = "Compute Library's smoke program"
    sources = (_SOURCE, _NETWORK, smoke_program.MEASURE_HEADER)
    return Build.compiled(PROGRAM, title, sources, (Command(tuple(argv)),), toolchain, (library,))


def network(model: Model) -> Build:
    def make(ctx: BuildContext) -> None:
        from edgeprov.engines.acl.conversion import convert

        convert(ctx.folder / FOLDER, ctx.out)

    title = f"{model.name} for Compute Library"
    return Build("acl-model", title, {"revision": 3}, make, needs=(model.build,))


def layers_on_cpu(run_output: RunOutput) -> str | None:
    """Return an error message if any layer of the graph ran on the CPU."""
    count = " ".join(smoke_program.records(run_output).get("layers_on_cpu"))
    return None if count in ("", "0") else f"The engine put {count} layers on the CPU."


def read(run_output: RunOutput) -> Inference:
    records = smoke_program.records(run_output)
    records.require("layers_on_cpu")
    return dataclasses.replace(
        smoke_program.read(run_output), gpu_layers=records.number("layers_on_gpu")
    )
