"""A declared model as a build: its files under fixed names, and one input."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from edgeprov.build.bom import Material
from edgeprov.build.cache import Cache
from edgeprov.build.recipe import Build
from edgeprov.build.workshop import Workshop
from edgeprov.errors import EdgeprovError
from edgeprov.hashing import file_sha256
from edgeprov.models.declaration import FILES, Declaration, Format
from edgeprov.proof.answers import Scores
from edgeprov.sources.base import PinnedFile

# "Chelsea the cat", by Stefan van der Walt, CC0. From scikit-image's sample data.
_PHOTOGRAPH = Path(__file__).with_name("chelsea.png")

FOLDER = "model"
"""The model's folder in the workshop of a build that needs it."""
ONNX, INPUT, PICTURE = FILES["onnx"]["graph"], "input.npy", "input.png"
_REFERENCE, OUTLINE = "reference.json", "outline.json"
"""Only an ONNX model has these: ONNX Runtime's output for the input, and an Outline."""


@dataclass(frozen=True)
class Model:
    name: str
    declared: Declaration

    @property
    def format(self) -> Format:
        """The one in which engines get it."""
        return "onnx" if self.declared.format == "timm_resnet18" else self.declared.format

    @property
    def _sources(self) -> dict[str, list[PinnedFile]]:
        declared = self.declared
        sources = {"graph": declared.graph, "weights": declared.weights}
        sources |= {"input.image": declared.input.image, "input.tensor": declared.input.tensor}
        return {key: list(files) for key, files in sources.items() if files}

    @property
    def build(self) -> Build:
        inputs = {
            "revision": 1,
            "format": self.declared.format,
            "photograph": file_sha256(_PHOTOGRAPH),
            "input": self.declared.input.model_dump(exclude={"image", "tensor"}),
            "top1": self.declared.expect.top1,
        }
        title, materials = f"the model {self.name}", self._materials
        return Build(FOLDER, title, inputs, self._make, gather=self._fetch, materials=materials)

    @property
    def _materials(self) -> tuple[Material, ...]:
        declared, materials = self.declared, []
        for key, files in self._sources.items():
            terms = None if key.startswith("input.") else declared.license
            materials.append(Material(f"{self.name} {key}", terms, sources=files))
        if not (declared.input.image or declared.input.tensor):
            materials.append(Material("Chelsea the cat, by Stefan van der Walt", "CC0-1.0"))
        return tuple(materials)

    def reference(self, cache: Cache) -> list[float]:
        scores: list[float] = json.loads(cache.read(self.build, _REFERENCE))
        return scores

    def _fetch(self, shop: Workshop) -> dict[str, Path]:
        setting = f"edgeprov_models.{self.name}"
        return {key: shop.fetch(files, f"{setting}.{key}") for key, files in self._sources.items()}

    def _make(self, shop: Workshop) -> None:
        from edgeprov.models import inputs, onnx_graph, resnet18

        files, declared = self._fetch(shop), self.declared
        shape = declared.input.shape
        if declared.format == "timm_resnet18":
            (shop.out / ONNX).write_bytes(resnet18.to_onnx(files["weights"]))
        else:
            for key, name in FILES[declared.format].items():
                shutil.copyfile(files[key], shop.out / name)
        if self.format == "onnx":
            shape = onnx_graph.fix_input(shop.out / ONNX, shape)
        assert shape
        picture = files.get("input.image", _PHOTOGRAPH)
        inputs.write(declared.input, shape, picture, files.get("input.tensor"), shop.out)
        if self.format == "onnx":
            scores, outline = onnx_graph.run(shop.out / ONNX, shop.out / INPUT)
            self._check_reference(scores)
            (shop.out / _REFERENCE).write_text(json.dumps(scores))
            (shop.out / OUTLINE).write_text(outline.model_dump_json())

    def _check_reference(self, scores: list[float]) -> None:
        try:
            fault = Scores(scores).unexpected(self.declared.expect)
        except ValueError as error:
            fault = str(error)
        if fault:
            raise EdgeprovError(
                f"under ONNX Runtime on this machine, {fault}. Check its input and expect.top1"
            )
