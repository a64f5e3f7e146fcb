"""outline.py PDMODEL OUTLINE: write a Paddle model's tensors as edgeprov.models.check has them.

It runs in the converter's environment, where Paddle is and edgeprov is not.
"""

import json
import sys
from pathlib import Path

from paddle.base.proto import framework_pb2

_OPEN_AT_RUN_TIME = ("feed", "where_index", "masked_select", "unique", "nms")


def main(model: Path, outline: Path) -> None:
    block = framework_pb2.ProgramDesc.FromString(model.read_bytes()).blocks[0]
    variables = {variable.name: variable for variable in block.vars if not variable.persistable}
    tensors = []
    for operator in block.ops:  # The first one feeds the input.
        made = (name for slot in operator.outputs for name in slot.arguments if name in variables)
        for name in made:
            shape = list(variables[name].type.lod_tensor.tensor.dims)
            if shape[:1] == [0]:  # Such a tensor only records another's shape.
                continue
            # Other sizes are open only because the batch is, and a smoke run's is 1.
            dynamic = any(word in operator.type for word in _OPEN_AT_RUN_TIME)
            sizes = [size if size > 0 else None if dynamic else 1 for size in shape]
            if operator.type == "feed":
                sizes[0] = sizes[0] or 1
            tensors.append({"name": name, "shape": sizes, "quantised": "quantize" in operator.type})
    outline.write_text(json.dumps({"tensors": tensors}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
