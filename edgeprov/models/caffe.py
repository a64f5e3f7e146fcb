"""Reading and adapting a Caffe network's description."""

import re

from edgeprov.errors import EdgeprovError

_COMMENT = re.compile(r"#.*")
_LAYER_TYPE = re.compile(r"""\btype\s*:\s*["']([A-Z]\w*)["']""")  # Fillers' are in lower case.
_OLD_INPUT = re.compile(r"""\binput\s*:\s*["']([^"'\\]+)["']""")
_OLD_SHAPE = re.compile(r"\binput_shape\s*:?\s*\{[^}]*\}|\binput_dim\s*:\s*\d+")


def layer_types(prototxt: str) -> list[str]:
    if types := _LAYER_TYPE.findall(_COMMENT.sub("", prototxt)):
        return types
    raise EdgeprovError("its graph has no layers. Give a .prototxt in today's `layer { }` form")


def with_input_layer(prototxt: str, shape: list[int], name: str | None = None) -> str:
    """Tengine takes an input only as a layer. It is named like its blob, unless `name` is given."""
    dimensions = " ".join(f"dim: {size}" for size in shape)

    def layer(old: re.Match[str]) -> str:
        parameters = f"input_param {{ shape {{ {dimensions} }} }}"
        return f'layer {{ name: "{name or old[1]}" type: "Input" top: "{old[1]}" {parameters} }}'

    return _OLD_INPUT.sub(layer, _OLD_SHAPE.sub("", _COMMENT.sub("", prototxt)))
