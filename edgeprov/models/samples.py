"""The inputs on which `tune` checks a setting's accuracy."""

from pathlib import Path

import numpy as np
from PIL import Image

from edgeprov.errors import EdgeprovError
from edgeprov.models import buffers, inputs
from edgeprov.models.declaration import Input
from edgeprov.models.model import INPUT
from edgeprov.models.tensors import Signature, Spec

PICTURES, TENSORS = (".png", ".jpg", ".jpeg", ".bmp", ".webp"), (".npy",)
_PHOTOGRAPHS = Path(__file__).with_name("photographs")


def write(declared: Input, built: Path, own: list[Path], out: Path) -> dict[str, Path]:
    """A folder like the built model's for each, by name. `own` are the user's files, if any."""
    signature = Signature.read(built) if Signature.is_in(built) else None
    spec = signature.input if signature else declared.as_spec()
    spec.layout = spec.layout or ("nchw" if len(spec.shape) == 4 else None)
    suffixes = TENSORS if declared.tensor else PICTURES
    if own:
        files = [file for file in own if file.suffix.lower() in suffixes]
    elif declared.tensor:
        files = _variations(buffers.load(built / INPUT, spec), spec, out)
    else:
        files = [*sorted(_PHOTOGRAPHS.glob("*.jpg")), *_extremes(out)]
    if not files:
        raise EdgeprovError(f"--inputs: this model takes {', '.join(suffixes)} files; add some")
    folders = {file.name: out / str(number) for number, file in enumerate(files)}
    for file, folder in zip(files, folders.values(), strict=True):
        folder.mkdir()
        try:
            inputs.write(declared, spec, file, folder)
        except EdgeprovError as error:
            raise EdgeprovError(f"--inputs: with {file.name} as the input, {error}") from error
        if signature:
            signature.write(folder)
    return folders


def _extremes(out: Path) -> list[Path]:
    """Half precision overflows on these first."""
    noise = np.random.default_rng(0).integers(0, 2, (256, 256, 3), np.uint8) * 255
    pictures = {"white.png": np.full_like(noise, 255), "noise.png": noise}
    for name, pixels in pictures.items():
        Image.fromarray(pixels).save(out / name)
    return [out / name for name in pictures]


def _variations(values: buffers.Array, spec: Spec, out: Path) -> list[Path]:
    """Nothing is known of what else the model takes, so these have only the declared values."""
    flat, random = values.ravel(), np.random.default_rng(0)
    variations = {"reversed": flat[::-1], "sorted": np.sort(flat)}
    variations |= {f"shuffled-{number}": random.permutation(flat) for number in range(3)}
    for name, varied in variations.items():
        buffers.save(out / f"{name}.npy", varied.reshape(spec.shape))
    return [out / f"{name}.npy" for name in variations]
