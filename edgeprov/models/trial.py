"""A model file that `bench` tries, which the inventory does not declare."""

import re
from pathlib import Path

from edgeprov.models import external_data
from edgeprov.models.declaration import SELF_DESCRIBING, TrialDeclaration
from edgeprov.models.model import Model
from edgeprov.models.sources import ModelLocalFile
from edgeprov.util import file_types
from edgeprov.util.errors import InputError
from edgeprov.util.hashing import file_sha256


def model_of(file: Path) -> Model:
    """Declare a file, under a name that is made from the file's."""
    if not file.is_file():
        raise InputError(
            f"There is no model file {file}. Name an .onnx or .tflite file. For a model of the "
            "inventory, use --model NAME."
        )
    if file.suffix.lower().removeprefix(".") not in SELF_DESCRIBING:
        fix = "Declare a model of another format in edgeprov_models, and use --model NAME."
        found = file_types.explain(file, fix=fix)
        raise InputError(f"{file} is not an .onnx or .tflite file. {found}")
    for each in filter(None, [file, external_data.file_for(file)]):
        if cause := ModelLocalFile.why_refused(each):
            raise InputError(cause)
    stem = re.sub(r"[^a-z0-9_.-]+", "-", file.stem.lower()).strip("_.-") or "model"
    graph = {"file": file.absolute(), "sha256": file_sha256(file)}
    return Model(stem + file.suffix.lower(), TrialDeclaration.model_validate({"graph": graph}))
