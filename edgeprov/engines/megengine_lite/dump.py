"""dump.py LAYERS WEIGHTS MODEL: write the layers that conversion.py lists as a MegEngine model.

It runs in the converter's environment, where MegEngine is and edgeprov is not.
"""

import json
import sys
from pathlib import Path
from typing import Any

import megengine
import megengine.functional as functional
import numpy as np


def apply(layer: dict[str, Any], inputs: list[Any]) -> Any:
    match [layer["operator"], *inputs, *layer["window"]]:
        case ["Conv", x, weights, bias, _, stride, padding]:
            return functional.conv2d(x, weights, bias.reshape(1, -1, 1, 1), stride, padding)
        case ["MaxPool", x, size, stride, padding]:
            return functional.max_pool2d(x, size, stride, padding)
        case ["GlobalAveragePool", x]:
            return x.mean(axis=(2, 3), keepdims=True)
        case ["Flatten", x]:
            return functional.flatten(x, 1)
        case ["Gemm", x, weights, bias]:
            return functional.linear(x, weights, bias)
        case ["Add", x, y]:
            return x + y
        case ["Relu", x]:
            return functional.relu(x)
    return inputs[0]


def main(description: str, weights_file: str, model: str) -> None:
    first, *layers = json.loads(Path(description).read_text())
    weights = {name: megengine.tensor(values) for name, values in np.load(weights_file).items()}

    def network(fed: Any) -> Any:
        made = weights | {first["name"]: fed}
        for layer in layers:
            made[layer["name"]] = apply(layer, [made[name] for name in layer["inputs"]])
        return [made[layer["name"]] for layer in layers if layer["operator"] == "Output"]

    traced = megengine.jit.trace(network, symbolic=True, capture_as_const=True)
    traced(megengine.tensor(np.zeros(first["shape"], np.float32)))
    traced.dump(model, arg_names=["input"])


if __name__ == "__main__":
    main(*sys.argv[1:])
