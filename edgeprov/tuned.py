"""Which of a lab's tunings an engine gets on a board, and its kit with that."""

import shutil
from dataclasses import dataclass

from edgeprov.board.facts import Facts
from edgeprov.build.bom import Material
from edgeprov.build.recipe import Build
from edgeprov.build.toolchain import Toolchain
from edgeprov.build.workshop import Workshop
from edgeprov.config.board import Board
from edgeprov.config.tunings import MadeFor, Tuning
from edgeprov.engines.base import Engine, Kit
from edgeprov.hashing import fingerprint
from edgeprov.sources.files import LocalFile


@dataclass(frozen=True)
class Choice:
    engine: Engine
    """With the tuned options."""
    kit: Kit
    tuning: Tuning | None = None
    note: str | None = None


def made_for(board: Board, name: str, kit: Kit, facts: Facts) -> MadeFor:
    """An NPU's driver comes with the kernel. A driver that is not known yet is empty."""
    engine = board.engines[name]
    steps = [*kit.software[0].closure(), board.model(name).build]
    sources = [material.identity for step in steps for material in step.materials]
    kernel = facts.kernel and fingerprint(facts.kernel)
    return MadeFor(
        profile=board.profile.name,
        virtual=board.settings.virtual,
        engine=name,
        model=engine.model,
        sources=fingerprint([facts.arch, sources, board.model(name).declared.input.shape]),
        driver={"opencl": facts.driver_digest, "npu": kernel, "cpu": ""}[engine.accelerator],
    )


def choose(board: Board, name: str, toolchain: Toolchain, facts: Facts) -> Choice:
    """An option that the inventory sets beats a tuning's."""
    engine, model, runs = board.engines[name], board.model(name), board.settings.smoke_runs
    kit = engine.kit(toolchain, model, runs)
    ours = [t for t in board.tunings if (t.made_for.engine, t.made_for.model) == (name, model.name)]
    if not ours:
        return Choice(engine, kit.pinned(engine.cores))
    wanted = made_for(board, name, kit, facts)
    alike = [each for each in ours if each.made_for.sources == wanted.sources]
    tuning = next((each for each in alike if wanted.driver in ("", each.made_for.driver)), None)
    if not tuning:
        other = "driver" if alike else "model file, release or architecture"
        note = f"{name} is not tuned: its tuning is for another {other}. Tune it on this board"
        return Choice(engine, kit.pinned(engine.cores), note=note)
    options = {k: v for k, v in tuning.options.items() if k not in engine.model_fields_set}
    engine = engine.model_copy(update=options)
    kit = engine.kit(toolchain, model, runs)
    if tuning.kernels and kit.caching:
        kit = kit.keeping_kernels(kernels_folder(name), _as_build(name, tuning.kernels))
    return Choice(engine, kit.pinned(engine.cores), tuning)


def kernels_folder(engine: str) -> str:
    return f"{engine}-kernels"


def _as_build(engine: str, archive: LocalFile) -> Build:
    def gather(shop: Workshop) -> None:
        shop.checkout([archive], "its tuning's kernels")

    def make(shop: Workshop) -> None:
        shutil.copytree(shop.source, shop.out, dirs_exist_ok=True)

    title = f"the compiled kernels of {engine}"
    materials = (Material(title, None, sources=[archive]),)
    folder = kernels_folder(engine)
    return Build(folder, title, {}, make, gather=gather, materials=materials, of_the_lab=True)
