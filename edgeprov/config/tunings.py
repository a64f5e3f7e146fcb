"""The files that `tune` writes into a lab's tuning/ folder. Every later release must read them."""

import re
import shutil
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import ValidationError

from edgeprov.config import lockfile
from edgeprov.config.problems import InvalidLabError, Problem, explain
from edgeprov.engines.registry import ENGINES
from edgeprov.sources.files import LocalFile
from edgeprov.util import documents
from edgeprov.util.errors import sentences
from edgeprov.util.fields import StrictModel, Text, unknown_name
from edgeprov.util.hashing import fingerprint

_HEADING = (
    "# Written by `edgeprov tune`. `edgeprov provision` applies it to boards that are alike.\n"
)


class MadeFor(StrictModel):
    """What a tuning was measured on. It is applied only where all of this is the same."""

    profile: Text
    virtual: bool
    engine: Text
    model: Text
    sources: Text
    """A hash of the architecture, and of what the engine and the model are made from."""
    driver: Text
    """A hash of the driver's files."""


class Tuning(StrictModel):
    version: Literal[1] = 1
    made_for: MadeFor
    options: dict[str, Any] = {}
    kernels: LocalFile | None = None
    """An archive of compiled kernels and the tuner's results."""
    evidence: dict[str, Any] = {}
    """The measurements, for whoever reviews the file."""


class _Dumper(yaml.SafeDumper):
    """Indents lists, as ansible-lint demands of the project that the file is committed to."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def folder_for(inventory_dir: Path) -> Path:
    return lockfile.path_for(inventory_dir).with_name("tuning")


def read(folder: Path) -> list[Tuning]:
    files = sorted(file for file in folder.glob("*") if file.suffix.lower() in (".yml", ".yaml"))
    return [read_file(file) for file in files]


def write(tuning: Tuning, folder: Path) -> Path:
    """Write a tuning file. It replaces the one that was made for the same board and model."""
    made_for, data = tuning.made_for, tuning.model_dump(mode="json", exclude_none=True)
    kind = f"{made_for.profile}-virtual" if made_for.virtual else made_for.profile
    names = (kind, made_for.engine, made_for.model)
    stem = re.sub(r"[^\w.-]", "-", "-".join([*names, fingerprint(dict(made_for))[:8]]))
    file, archive = folder / f"{stem}.yml", folder / f"{stem}.tar.gz"
    folder.mkdir(parents=True, exist_ok=True)
    archive.unlink(missing_ok=True)
    if tuning.kernels:
        shutil.copyfile(tuning.kernels.file, archive)
        data["kernels"]["file"] = archive.name
    text = yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
    file.write_text(f"{_HEADING}{text}", encoding="utf-8")
    return file


def read_file(file: Path) -> Tuning:
    def refuse(key: str, cause: str) -> InvalidLabError:
        advice = "You can also delete the file, and run `edgeprov tune` again."
        return InvalidLabError([Problem(str(file), key, sentences(cause, advice))])

    within = ""
    try:
        data = documents.load_yaml(file)
        if isinstance(data, dict) and isinstance(found := data.get("version"), int) and found > 1:
            raise refuse("version", f"The file has format {found}. Upgrade edgeprov.")
        tuning, within = Tuning.model_validate(data, context=file.parent), "options."
        if not (engine := ENGINES.get(name := tuning.made_for.engine)):
            raise refuse("made_for.engine", unknown_name("engine", name, ENGINES))
        given = engine.model_validate(tuning.options)
    except yaml.YAMLError as error:
        cause = f"The file is not valid YAML: {' '.join(str(error).split())}"
        raise refuse("", cause) from error
    except ValidationError as error:
        key, path, cause = next(explain(error))
        raise refuse(within + key + path, cause) from error
    for option in tuning.options:
        if option not in (*engine.knobs, "cores"):
            cause = f"`tune` does not set this option. Set edgeprov_{name}_{option} instead."
            raise refuse(f"options.{option}", cause)
    options = {option: getattr(given, option) for option in tuning.options}
    return tuning.model_copy(update={"options": options})
