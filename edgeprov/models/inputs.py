"""Making the inputs of a smoke test: from a picture, from a .npy file, or from a seed."""

import shutil
from pathlib import Path

import numpy as np
from PIL import Image

from edgeprov.models import buffers
from edgeprov.models.buffers import Array, load, read_npy, save, store
from edgeprov.models.declaration import Input
from edgeprov.models.file_names import INPUT, PICTURE, numbered
from edgeprov.models.tensors import Layout, Signature, Spec
from edgeprov.util import file_types
from edgeprov.util.errors import EdgeprovError

PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".webp")
TENSORS = (".npy",)
_PHOTOGRAPHS = Path(__file__).with_name("photographs")


def write(declared: Input, spec: Spec, file: Path, out: Path, key: str = "input") -> Array:
    """Write the first input."""
    save(out / INPUT, values := read(declared, spec, file, key))
    if not declared.tensor:
        Image.open(file).convert("RGB").save(out / PICTURE)  # For programs that preprocess it.
    return values


def read(declared: Input, spec: Spec, file: Path, key: str = "input") -> Array:
    """Read the declared .npy file or picture, as the model stores it."""
    if declared.tensor:
        return read_tensor(file, spec, key)
    values = _read_picture(file, declared, spec, key)
    is_normalised = declared.model_fields_set & {"mean", "std"}
    if spec.dtype == "uint8" and not (spec.quantisation or is_normalised):
        values = np.rint(values * 255)
    return store(values, spec, key)


def load_all(folder: Path) -> list[Array]:
    """Load every input of a prepared model."""
    specs = Signature.read(folder).inputs
    return [load(folder / numbered(INPUT, index), spec) for index, spec in enumerate(specs)]


def picture_layout(spec: Spec, usual: Layout) -> Layout | None:
    """Return the layout in which a tensor holds one colour picture, or None if it cannot."""
    if not ("float" in spec.dtype or spec.dtype == "uint8" or spec.quantisation):
        return None
    match spec.shape:
        case [1, 3, _, 3]:
            return usual
        case [1, 3, _, _]:
            return "nchw"
        case [1, _, _, 3]:
            return "nhwc"
    return None


def seeded(spec: Spec, seed: int) -> Array:
    """Make values from 0 to 1. Integers are 0 or 1, which are valid as indexes and as masks."""
    random = np.random.default_rng(seed)
    if spec.quantisation:
        limits = np.iinfo(spec.dtype)
        return store(np.asarray(random.integers(limits.min, limits.max, spec.shape)), spec)
    if "float" in spec.dtype:
        return store(np.asarray(random.random(spec.shape)), spec)
    return store(np.asarray(random.integers(0, 2, spec.shape)), spec)


def read_tensor(file: Path, spec: Spec, key: str = "input") -> Array:
    """Read a .npy file. A scalar and a list of one value stand for each other."""
    values = read_npy(file, f"{key}.tensor")
    shape = list(values.shape)
    if (shape or [1]) != (spec.shape or [1]):
        raise EdgeprovError(f"The model's {key}.tensor has the shape {shape}, not {spec.shape}.")
    return store(values.reshape(spec.shape), spec, key)


def _read_picture(file: Path, declared: Input, spec: Spec, key: str) -> Array:
    try:
        image = Image.open(file).convert("RGB")
    except OSError as error:
        found = file_types.explain(file, fix="Give a complete PNG or JPEG file.")
        raise EdgeprovError(f"The model's {key}.image is not a picture. {found}") from error
    match spec.layout, spec.shape:
        case "nchw", [1, 3, height, width]:
            channels_first = _pixels(image, declared, width, height, key).transpose(0, 3, 1, 2)
            return np.ascontiguousarray(channels_first)
        case "nhwc", [1, height, width, 3]:
            return _pixels(image, declared, width, height, key)
    usual = "[1, HEIGHT, WIDTH, 3]" if spec.layout == "nhwc" else "[1, 3, HEIGHT, WIDTH]"
    raise EdgeprovError(
        f"A picture makes an input of {usual}, not {spec.shape}. Give {key}.layout or {key}.tensor."
    )


def _pixels(image: Image.Image, declared: Input, width: int, height: int, key: str) -> Array:
    scaled = (width, height)
    if short := declared.short_side:
        scaled = (image.width * short // min(image.size), image.height * short // min(image.size))
    if scaled[0] < width or scaled[1] < height:
        raise EdgeprovError(
            f"A picture with a short side of {short} is too small to crop {width}x{height} from. "
            f"Raise {key}.short_side."
        )
    left = (scaled[0] - width) // 2
    top = (scaled[1] - height) // 2
    image = image.resize(scaled, Image.Resampling.BICUBIC)
    pixels = np.asarray(image.crop((left, top, left + width, top + height))) / 255
    ordered = pixels if declared.channels == "rgb" else pixels[..., ::-1]
    return np.asarray((ordered - declared.mean) / declared.std)[np.newaxis]


def write_samples(declared: Input, built: Path, own: list[Path], out: Path) -> dict[str, Path]:
    """Write an input folder for each sample, and return them by name. `own` are the user's."""
    signature = Signature.read(built) if Signature.is_in(built) else None
    spec = signature.input if signature else declared.as_spec()
    spec.layout = spec.layout or ("nchw" if len(spec.shape) == 4 else None)
    takes_pictures = (built / PICTURE).exists()
    suffixes = PICTURES if takes_pictures else TENSORS
    if own:
        files = [file for file in own if file.suffix.lower() in suffixes]
    elif not takes_pictures:
        files = _variations(buffers.load(built / INPUT, spec), spec, out)
    else:
        files = [*sorted(_PHOTOGRAPHS.glob("*.jpg")), *_extremes(out)]
    if not files:
        raise EdgeprovError(f"--inputs: This model takes {', '.join(suffixes)} files. Add some.")
    folders = {file.name: out / str(number) for number, file in enumerate(files)}
    for file, folder in zip(files, folders.values(), strict=True):
        folder.mkdir()
        try:
            if takes_pictures:
                write(declared, spec, file, folder)
            else:
                buffers.save(folder / INPUT, read_tensor(file, spec))
        except EdgeprovError as error:
            raise EdgeprovError(f"--inputs: {file.name}: {error}") from error
        if signature:
            signature.write(folder)
            for index in range(1, len(signature.inputs)):  # Only the first input is varied.
                shutil.copy(built / numbered(INPUT, index), folder)
    return folders


def _extremes(out: Path) -> list[Path]:
    """Write the pictures on which half precision overflows first."""
    noise = np.random.default_rng(0).integers(0, 2, (256, 256, 3), np.uint8) * 255
    pictures = {"white.png": np.full_like(noise, 255), "noise.png": noise}
    for name, pixels in pictures.items():
        Image.fromarray(pixels).save(out / name)
    return [out / name for name in pictures]


def _variations(values: buffers.Array, spec: Spec, out: Path) -> list[Path]:
    """Write the declared input in other orders. No other values are known to be valid."""
    flat = values.ravel()
    random = np.random.default_rng(0)
    variations = {"reversed": flat[::-1], "sorted": np.sort(flat)}
    variations |= {f"shuffled-{number}": random.permutation(flat) for number in range(3)}
    for name, varied in variations.items():
        buffers.save(out / f"{name}.npy", varied.reshape(spec.shape))
    return [out / f"{name}.npy" for name in variations]
