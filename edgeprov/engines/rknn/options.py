"""The `edgeprov_rknn_*` variables."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import AfterValidator

from edgeprov.config.fields import AnyCase, Strict, Text, matching
from edgeprov.engines.base import Target
from edgeprov.models.dtypes import RKNN_TYPES, DTypeName
from edgeprov.models.tensors import Layout
from edgeprov.sources.choice import TreeSources

VERSION = "2.3.2"
"""Of the toolkit, and of the runtime unless another is given."""


def _rknn_type(name: str) -> str:
    if name not in RKNN_TYPES:
        raise ValueError(f"RKNN has no {name}; choose from: {', '.join(RKNN_TYPES)}")
    return name


def _core_mask(mask: int) -> int:
    if mask not in (0, 1, 2, 3, 4, 7):
        raise ValueError(f"the runtime has no mask {mask}; choose 0, 1, 2, 3, 4 or 7")
    return mask


class RknnOptions(Strict):
    platform: Annotated[Literal["rk3568", "rk3588"], AnyCase] | None = None
    """The NPU that models are converted for. The profile sets it. `rk3568` covers the RK3566."""
    sources: TreeSources | None = None
    """By default the makers' git at v2.3.2, which is large. A folder or archive with just
    librknnrt.so and rknn_api.h will do."""
    min_driver: Annotated[Text, matching(r"\d+(\.\d+)*", "a version such as '0.9.2'")] = "0.9.2"
    """The oldest kernel driver to accept. The default is what its makers recommend."""
    quantise: bool = False
    """Convert to INT8, and not to FP16."""
    calibration: TreeSources | None = None
    """A folder or archive of pictures, or of .npy inputs, to quantise by. Without it the smoke
    input alone is used, which suits no model that you ship."""
    core_mask: Annotated[int, AfterValidator(_core_mask)] = 0
    """The smoke run's cores on an RK3588: 1, 2 or 4 for one, 3 or 7 for two or three. With 0, the
    runtime chooses."""
    input_layout: Layout = "nhwc"
    """The layout in which the smoke run hands over its input. Runtimes are reported to refuse
    `nchw` for a picture, and to return success; that fails the run."""
    input_type: Annotated[DTypeName, AfterValidator(_rknn_type)] | None = None
    """That input's dtype. By default uint8 for a picture that is converted, and otherwise the
    model's."""
    pass_through: bool = False
    """Hand it over normalised and in the NPU's own type, so that the runtime converts nothing."""
    want_float: bool = True
    """Have the runtime turn the output into float32. Otherwise edgeprov dequantises it."""
    prealloc: bool = False
    """Give the runtime buffers for its outputs."""

    def impossible(self, target: Target) -> Iterator[tuple[str, str]]:
        if target.arch == "x86_64":
            yield "", "its runtime is for Arm only; a virtual board needs edgeprov_arch"
        if not self.platform:
            yield "platform", "this board's profile names no NPU; set it, or remove the engine"
        if self.core_mask and self.platform == "rk3568":
            yield "core_mask", "an rk3568's NPU has one core; remove it"
        if self.calibration and not self.quantise:
            yield "calibration", "has no effect without edgeprov_rknn_quantise; set that"
        if self.quantise and target.model.format == "rknn":
            yield "quantise", f"{target.model.name} is converted already; remove it"
        if self.pass_through and (self.input_type or self.input_layout != "nhwc"):
            option = "input_type" if self.input_type else "input_layout"
            yield option, "has no effect beside edgeprov_rknn_pass_through; remove one of the two"
