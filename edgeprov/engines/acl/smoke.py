"""The smoke run: the program, the model in the form that it reads, and its output."""

from pathlib import Path

from edgeprov.build.recipe import Build, Command
from edgeprov.build.toolchain import Toolchain
from edgeprov.build.workshop import Workshop
from edgeprov.engines.acl import layout
from edgeprov.engines.acl.releases import Release
from edgeprov.engines.base import Inference
from edgeprov.engines.records import Records
from edgeprov.models.check import Findings
from edgeprov.models.model import FOLDER, Model
from edgeprov.proof.answers import Scores

PROGRAM = "acl-smoke"
_SOURCE, _NETWORK = (Path(__file__).with_name(name) for name in ("smoke.cpp", "network.h"))


def runner(release: Release, toolchain: Toolchain, library: Build) -> Build:
    compile_it = Command(
        (
            *(toolchain.cxx, f"-std={release.standard}", "-O1", *release.forced_includes),
            *([] if release.since("20.02") else ["-DBEFORE_20_02"]),
            *("-isystem", f"{library.name}/include", _SOURCE.name, "-o", f"out/{PROGRAM}"),
            *(f"-L{library.name}/lib", *layout.link_flags(release)),
        )
    )
    title = "Compute Library's smoke program"
    return Build.compiled(PROGRAM, title, (_SOURCE, _NETWORK), (compile_it,), toolchain, (library,))


def network(model: Model) -> Build:
    def make(shop: Workshop) -> None:
        from edgeprov.engines.acl.convert import convert

        convert(shop.folder / FOLDER, shop.out)
        Findings().write(shop.out)

    title = f"{model.name} for Compute Library"
    return Build("acl-model", title, {"revision": 2}, make, needs=(model.build,))


def layers_on_cpu(output: list[str]) -> str | None:
    layers = Records(PROGRAM, output).get("layers_on_cpu")
    return f"the engine put {len(layers)} layers on the CPU" if layers else None


def read(output: list[str]) -> Inference:
    records = Records(PROGRAM, output)
    records.require("scores", "layers_on_cpu")
    return records.inference(Scores([*map(float, records.get("scores"))]))
