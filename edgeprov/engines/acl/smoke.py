"""The smoke run: the program, the model in the form that it reads, and its output."""

from pathlib import Path

from edgeprov.build.recipe import Build, Command
from edgeprov.build.toolchain import Toolchain
from edgeprov.build.workshop import Workshop
from edgeprov.engines.acl import layout
from edgeprov.engines.acl.releases import Release
from edgeprov.engines.base import Inference
from edgeprov.models.smoke import GRAPH, INPUT, SmokeModel

PROGRAM = "acl-smoke"
_SOURCE = Path(__file__).with_name("smoke.cpp")


def runner(release: Release, toolchain: Toolchain, library: Build) -> Build:
    compile_it = Command(
        (
            *(toolchain.cxx, f"-std={release.standard}", "-O1", *release.forced_includes),
            *([] if release.since("20.02") else ["-DPOOLING_TAKES_NO_LAYOUT"]),
            *("-isystem", f"{library.name}/include", _SOURCE.name, "-o", f"out/{PROGRAM}"),
            *(f"-L{library.name}/lib", *layout.link_flags(release)),
        )
    )
    title = "Compute Library's smoke program"
    return Build.compiled("acl-smoke", title, _SOURCE, (compile_it,), toolchain, needs=(library,))


def network(model: SmokeModel) -> Build:
    def make(shop: Workshop) -> None:
        from edgeprov.engines.acl.convert import convert

        convert(shop.folder / model.name / GRAPH, shop.folder / model.name / INPUT, shop.out)

    title = "the smoke model for Compute Library"
    return Build("acl-model", title, {"revision": 1}, make, needs=(model.build,))


def read(output: list[str]) -> Inference:
    """Drivers print into the same stream, so only marked lines count."""
    records: dict[str, list[str]] = {}
    for line in output:
        match line.split():
            case ["acl-smoke:", name, *values]:
                records[name] = values
    try:
        [first_run_ms] = records["first_run_ms"]
        return Inference(
            scores=[float(value) for value in records["scores"]],
            first_run_ms=float(first_run_ms),
            steady_ms=[float(value) for value in records["steady_ms"]],
            layers_on_cpu=records["layers_on_cpu"],
        )
    except KeyError as error:
        raise ValueError(f"it printed no {error.args[0]}") from error
