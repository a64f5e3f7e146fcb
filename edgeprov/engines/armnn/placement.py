"""Finding which back end got each layer, in the records of smoke.cpp."""

import re
from collections import Counter

from edgeprov.engines.output import Records, Split

GPU = "GpuAcc"

_LAYER = re.compile(r"LayerType : (\w+)\\lBackendID : (\w+)")
_REFUSAL = re.compile(
    rf"Layer of type (\w+) is not supported on requested backend {GPU} "
    r".*?\(reason: (.*?)\), falling"
)
_SOURCE_LINE = re.compile(r"^in \w+ \S+:\d+: ")
_NO_COMPUTATION = {"Input", "Output", "Constant", "MemCopy", "MemImport"}
_WITH_OWN_KERNEL = {"Convolution2d", "DepthwiseConvolution2d", "FullyConnected", "Pooling2d"}
"""Other layers may be fused into these, or be only a view of a tensor."""


def read(records: Records) -> tuple[Split, dict[str, int], int]:
    """Return the split, the layers on the CPU, and the least number of kernels in an inference."""
    records.require("graph")
    found = _LAYER.findall(" ".join(records.get("graph")))
    layers = [(kind, backend) for kind, backend in found if kind not in _NO_COMPUTATION]
    on_gpu = [kind for kind, backend in layers if backend == GPU]
    on_cpu = Counter(kind for kind, backend in layers if backend != GPU)
    refusals = _REFUSAL.findall(" ".join(records.get("message")))
    split = Split(
        delegated=len(on_gpu),
        total=len(layers),
        partitions=None,
        reasons={kind: _SOURCE_LINE.sub("", why) for kind, why in refusals if kind in on_cpu},
        backend=GPU,
    )
    return split, dict(sorted(on_cpu.items())), sum(kind in _WITH_OWN_KERNEL for kind in on_gpu)
