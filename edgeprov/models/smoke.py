"""The smoke model as a build: an ONNX graph, one input, and ONNX Runtime's output for it."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from edgeprov.build.archive import read_member
from edgeprov.build.cache import Cache
from edgeprov.build.recipe import Build
from edgeprov.build.workshop import Workshop
from edgeprov.errors import EdgeprovError
from edgeprov.hashing import file_sha256
from edgeprov.sources.base import PinnedFile
from edgeprov.sources.choice import pins
from edgeprov.sources.files import HubFile

RESNET18_WEIGHTS = HubFile(
    hub="timm/resnet18.a1_in1k",
    revision="491b427b45c94c7fb0e78b5474cc919aff584bbf",
    name="model.safetensors",
    sha256="80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
)
# "Chelsea the cat", by Stefan van der Walt, CC0. From scikit-image's sample data.
PHOTOGRAPH = Path(__file__).with_name("chelsea.png")

GRAPH, INPUT, _REFERENCE = "model.onnx", "input.npy", "expected.json"


@dataclass(frozen=True)
class SmokeModel:
    weights: tuple[PinnedFile, ...]
    name = "resnet18"
    expected_class = 285  # Egyptian cat.

    @property
    def build(self) -> Build:
        inputs = {"revision": 1, "weights": pins(self.weights), "photo": file_sha256(PHOTOGRAPH)}
        return Build(self.name, "ResNet-18 and its reference output", inputs, self._make)

    def reference(self, cache: Cache) -> list[float]:
        scores: list[float] = json.loads(read_member(cache.get(self.build).archive, _REFERENCE))
        return scores

    def _make(self, shop: Workshop) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Its wheels report to their makers by default.
        import numpy as np
        import onnxruntime

        from edgeprov.models import resnet18

        graph = resnet18.to_onnx(shop.fetch(self.weights, "edgeprov_smoke_weights"))
        image = resnet18.preprocess(PHOTOGRAPH)
        session = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"])
        scores = np.ravel(session.run(None, {"image": image}))
        if scores.argmax() != self.expected_class:
            raise EdgeprovError(
                f"ONNX Runtime sees class {scores.argmax()} in the photograph, not "
                f"{self.expected_class}, so its output cannot serve as the reference"
            )
        (shop.out / GRAPH).write_bytes(graph)
        (shop.out / _REFERENCE).write_text(json.dumps(scores.tolist()))
        np.save(shop.out / INPUT, image)
