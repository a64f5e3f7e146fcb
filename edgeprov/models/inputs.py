"""From a declared picture or tensor to the input that a smoke run is given."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from edgeprov.errors import EdgeprovError
from edgeprov.models.declaration import Input
from edgeprov.models.model import INPUT, PICTURE

Tensor = NDArray[np.float32]


def write(declared: Input, shape: list[int], picture: Path, tensor: Path | None, out: Path) -> None:
    if tensor:
        np.save(out / INPUT, _read_tensor(tensor, shape))
        return
    try:
        image = Image.open(picture).convert("RGB")
    except OSError as error:
        raise EdgeprovError("its input.image is not a picture; give a PNG or JPEG file") from error
    image.save(out / PICTURE)  # For programs that do their own preprocessing.
    np.save(out / INPUT, preprocess(image, declared, shape))


def preprocess(image: Image.Image, declared: Input, shape: list[int]) -> Tensor:
    if len(shape) != 4 or shape[:2] != [1, 3]:
        raise EdgeprovError(
            f"a picture makes an input of [1, 3, HEIGHT, WIDTH], not {shape}. Give input.tensor"
        )
    height, width = shape[2:]
    scaled = (width, height)
    if short := declared.short_side:
        scaled = (image.width * short // min(image.size), image.height * short // min(image.size))
    if scaled[0] < width or scaled[1] < height:
        raise EdgeprovError(
            f"{width}x{height} cannot be cropped at {short}; raise input.short_side"
        )
    left, top = (scaled[0] - width) // 2, (scaled[1] - height) // 2
    image = image.resize(scaled, Image.Resampling.BICUBIC)
    pixels = np.asarray(image.crop((left, top, left + width, top + height))) / 255
    ordered = pixels if declared.channels == "rgb" else pixels[..., ::-1]
    normalised = (ordered - declared.mean) / declared.std
    return np.ascontiguousarray(normalised.transpose(2, 0, 1)[np.newaxis], np.float32)


def _read_tensor(file: Path, shape: list[int]) -> Tensor:
    try:
        with file.open("rb") as stream:
            values = np.lib.format.read_array(stream).astype(np.float32)
    except ValueError as error:
        raise EdgeprovError(f"its input.tensor is not a .npy file of numbers: {error}") from error
    if list(values.shape) != shape:
        raise EdgeprovError(f"its input.tensor has the shape {list(values.shape)}, not {shape}")
    return values
