"""What a model's input and output are: as far as users declare it, and in full."""

import math
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt, model_validator

from edgeprov.config.fields import AnyCase, Strict
from edgeprov.errors import EdgeprovError
from edgeprov.models.dtypes import SIZES, DTypeName, is_integer

Layout = Annotated[Literal["nchw", "nhwc"], AnyCase]
_FILE = "tensors.json"


class Quantisation(Strict):
    """A stored integer q stands for the value (q - zero_point) * scale."""

    scale: Annotated[PositiveFloat, Field(allow_inf_nan=False)]
    zero_point: int = 0

    def __str__(self) -> str:
        return f"scale {self.scale:.6g}, zero point {self.zero_point}"

    def is_close(self, other: "Quantisation | None") -> bool:
        """People round a scale when they write it down."""
        return (
            other is not None
            and self.zero_point == other.zero_point
            and math.isclose(self.scale, other.scale, rel_tol=1e-3)
        )


class Spec(BaseModel):
    dtype: str = "float32"
    shape: list[int]
    layout: Layout | None = None
    quantisation: Quantisation | None = None

    def __str__(self) -> str:
        quantised = f" ({self.quantisation})" if self.quantisation else ""
        layout = f" {self.layout.upper()}" if self.layout else ""
        return f"{self.dtype} {self.shape}{layout}{quantised}, {self.count} elements"

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @property
    def size(self) -> int:
        """Of its buffer, in bytes."""
        return self.count * SIZES[self.dtype]


class Declared(Strict):
    """What is left out is read from an ONNX or TensorFlow Lite file, and the rest is checked."""

    dtype: DTypeName | None = None
    """NumPy's or RKNN's name, or TensorFlow's name or number."""
    shape: Annotated[list[PositiveInt], Field(min_length=1)] | None = None
    layout: Layout | None = None
    """Where the channels are in a shape of four dimensions."""
    quantisation: Quantisation | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.quantisation and self.dtype and not is_integer(self.dtype):
            raise ValueError(f"{self.dtype} is not quantised; give an integer dtype")
        if self.layout and self.shape and len(self.shape) != 4:
            raise ValueError(f"the layout {self.layout} needs a shape of four dimensions")
        return self

    def as_spec(self) -> Spec:
        """For a model whose file says nothing."""
        return Spec(**{key: value for key, value in self if key in Spec.model_fields and value})

    def completed(self, key: str, found: Spec) -> Spec:
        """With what the model's file says, which it must not contradict."""
        if found.dtype not in SIZES:
            raise EdgeprovError(f"its {key} is of the type {found.dtype}, which has no fixed size")
        own, theirs = self.quantisation, found.quantisation
        for name, agrees in (
            ("dtype", self.dtype in (None, found.dtype)),
            ("shape", self.shape in (None, found.shape)),
            (
                "quantisation",
                not own or (own.is_close(theirs) if theirs else is_integer(found.dtype)),
            ),
        ):
            if not agrees:
                raise EdgeprovError(
                    f"its {key} is {found}, and is declared with the {name} "
                    f"{getattr(self, name)}; correct {key}.{name}"
                )
        return found.model_copy(update={"layout": self.layout, "quantisation": theirs or own})


class Signature(BaseModel):
    input: Spec
    output: Spec
    """The first one."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls.model_validate_json((folder / _FILE).read_text())

    @staticmethod
    def is_in(folder: Path) -> bool:
        """A Caffe or Paddle model has none."""
        return (folder / _FILE).exists()

    def write(self, folder: Path) -> None:
        (folder / _FILE).write_text(self.model_dump_json())
