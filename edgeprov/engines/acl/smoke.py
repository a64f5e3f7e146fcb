"""The smoke run: the program, the model in the form that it reads, and its output."""

import statistics
from pathlib import Path

from edgeprov.build.recipe import Build, Command
from edgeprov.build.toolchain import Toolchain
from edgeprov.build.workshop import Workshop
from edgeprov.engines.acl import layout
from edgeprov.engines.acl.releases import Release
from edgeprov.engines.base import Inference
from edgeprov.models.check import Findings, Outline, refuse_unrunnable
from edgeprov.models.model import FOLDER, INPUT, ONNX, OUTLINE, Model
from edgeprov.proof.answers import Scores

PROGRAM = "acl-smoke"
_SOURCE = Path(__file__).with_name("smoke.cpp")
_RECORDS = ("scores", "steady_ms", "first_run_ms", "layers_on_cpu")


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
    return Build.compiled("acl-smoke", title, (_SOURCE,), (compile_it,), toolchain, (library,))


def network(model: Model) -> Build:
    def make(shop: Workshop) -> None:
        from edgeprov.engines.acl.convert import convert

        folder = shop.folder / FOLDER
        outline = Outline.model_validate_json((folder / OUTLINE).read_text())
        refuse_unrunnable(outline)
        shapes = {tensor.name: tensor.shape for tensor in outline.tensors}
        convert(folder / ONNX, folder / INPUT, shapes, shop.out)
        Findings().write(shop.out)

    title = f"{model.name} for Compute Library"
    return Build("acl-model", title, {"revision": 2}, make, needs=(model.build,))


def _records(output: list[str]) -> dict[str, list[str]]:
    """Drivers print into the same stream, so only marked lines count."""
    lines = (line.split() for line in output)
    return {words[1]: words[2:] for words in lines if words[:1] == ["acl-smoke:"] and words[1:]}


def layers_on_cpu(output: list[str]) -> str | None:
    layers = _records(output).get("layers_on_cpu")
    return f"the engine put {len(layers)} layers on the CPU" if layers else None


def read(output: list[str]) -> Inference:
    records = _records(output)
    if absent := [name for name in _RECORDS if name not in records]:
        raise ValueError(f"it printed no {absent[0]}")
    scores, steady, [first] = (list(map(float, records[name])) for name in _RECORDS[:3])
    return Inference(Scores(scores), len(steady) + 1, statistics.median(steady), first)
