"""outline.py PDMODEL OUTLINE: write a Paddle model's tensors as edgeprov.models.check has them.

It runs in the converter's environment, where Paddle is and edgeprov is not.
"""

import json
import sys
from pathlib import Path

from paddle.base.proto import framework_pb2


def main(model: Path, outline: Path) -> None:
    program = framework_pb2.ProgramDesc.FromString(model.read_bytes())
    block = program.blocks[0]
    makers = {name: op for op in block.ops for slot in op.outputs for name in slot.arguments}
    tensors = []
    for variable in block.vars:
        if variable.persistable or variable.name not in makers:
            continue
        shape = list(variable.type.lod_tensor.tensor.dims)
        if shape[:1] != [0]:  # Such a tensor only records another's shape.
            # An open first dimension is the batch, and a smoke run's is 1.
            sizes = [size if size > 0 else None if at else 1 for at, size in enumerate(shape)]
            quantised = "quantize" in makers[variable.name].type
            tensors.append({"name": variable.name, "shape": sizes, "quantised": quantised})
    outline.write_text(json.dumps({"tensors": tensors}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
