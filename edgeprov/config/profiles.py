"""Board profiles: the built-in ones, and users' own in a lab's profiles/ folder."""

import functools
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import Field, ValidationError

from edgeprov.config.problems import InvalidLabError, Problem, explain
from edgeprov.config.settings import EngineNames
from edgeprov.platforms.arch import Arch
from edgeprov.sources.files import CommitUrl
from edgeprov.util import documents
from edgeprov.util.fields import AnyCase, OneOrMore, StrictModel, Text, matching, unknown_name

_BUILT_IN = Path(__file__).parent.parent / "profiles"


class SimulatedDevfreq(StrictModel):
    device: Annotated[Text, matching(r"\w[\w.,-]*", "a device's name")]
    governor: Text = "simple_ondemand"
    mhz: Annotated[list[float], Field(min_length=1)]
    """Its frequencies, which need not be whole numbers."""


class Libmali(StrictModel):
    """Where a libmali is served. Both addresses must name a commit."""

    url: CommitUrl
    """The .so file. `{triple}` stands for aarch64-linux-gnu or arm-linux-gnueabihf."""
    license_url: CommitUrl
    """The text of Arm's licence."""


class Variant(StrictModel):
    """One of the chips that a profile covers."""

    name: Text
    has_gpu: bool = True
    gpu_revision: Annotated[Text, matching(r"(r\dp\d)?", "a revision such as r1p0")] = ""
    """The revision of its GPU, if libmali has a build for each."""
    note: Text = ""
    """What else sets it apart, as `doctor` shows it."""


class ProfileFile(StrictModel):
    """A kind of board. The file's name is the profile's."""

    extends: Annotated[Text, AnyCase] | None = None
    """Another profile, from which this one inherits whatever it leaves out."""
    description: Text
    compatible: Annotated[list[Text], OneOrMore] = Field(default=[])
    """A board fits if its device tree names one of these. If this is empty, every board fits."""
    arch: Annotated[Arch, AnyCase] | None = None
    """The usual architecture of the board's user space. The default is the controller's."""
    engines: EngineNames = Field(default=["acl"])
    """The engines that a real board of this kind gets, unless edgeprov_engines is set."""
    gpu: Text = ""
    """The board's GPU, such as Mali-T860. `doctor` checks the user-space driver against it."""
    variants: dict[Text, Variant] = Field(default={})
    """The chips that differ from the usual one, each under its entry of the device tree."""
    opencl_device: Text = ""
    """Text that the OpenCL device's name must contain."""
    opencl_driver_advice: Text = "the OpenCL driver of the GPU's maker"
    """The driver that such a board needs, in words."""
    libmali: Libmali | None = None
    """The libmali that fits such a board. `edgeprov_opencl_driver` can ask for it."""
    virtual_devfreq: list[SimulatedDevfreq] = Field(default=[])
    """The devfreq nodes of a virtual board."""
    virtual_cpu_mhz: dict[int, int] = Field(default={})
    """The top clock of each cpufreq policy of a virtual board."""
    vars: dict[str, Any] = Field(default={})
    """Defaults for `edgeprov_*` variables. The inventory's values take precedence."""


class _Loader(yaml.SafeLoader):
    """A YAML loader that keeps a number such as 010 or 0x1F as text."""

    def construct_plain_int(self, node: yaml.ScalarNode) -> int | str:
        number = self.construct_yaml_int(node)
        return number if str(number) == node.value else node.value


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_plain_int)


@dataclass(frozen=True)
class Profile:
    name: str
    path: Path
    spec: ProfileFile

    @property
    def built_in(self) -> bool:
        return self.path.parent == _BUILT_IN

    def fits(self, compatible: Iterable[str]) -> bool:
        # Amlogic's vendor kernels write "amlogic, g12b".
        named = {entry.replace(" ", "") for entry in compatible}
        wanted = {entry.replace(" ", "").lower() for entry in self.spec.compatible}
        return not wanted or bool(named & wanted)


@functools.cache
def load_profiles(inventory_dir: Path) -> dict[str, Profile]:
    """Load every profile that a lab can use. Its own replace built-in ones of the same name."""
    return _with_those_in(
        (inventory_dir.parent / "profiles", inventory_dir / "profiles"), built_in()
    )


@functools.cache
def built_in() -> dict[str, Profile]:
    return _with_those_in([_BUILT_IN], {})


def _with_those_in(folders: Iterable[Path], known: dict[str, Profile]) -> dict[str, Profile]:
    profiles = dict(known)
    problems: list[Problem] = []
    for folder in folders:
        files = {
            p.stem.lower(): p for p in folder.glob("*") if p.suffix.lower() in (".yml", ".yaml")
        }
        for name in sorted(files):
            try:
                _load(name, files, profiles)
            except InvalidLabError as error:
                problems += error.problems
    if problems:
        raise InvalidLabError(problems)
    return dict(sorted(profiles.items()))


def profiles_that_fit(compatible: Collection[str], inventory_dir: Path) -> list[Profile]:
    """List the profiles that name an entry of this device tree."""
    profiles = load_profiles(inventory_dir).values()
    return [profile for profile in profiles if profile.spec.compatible and profile.fits(compatible)]


def _load(name: str, unread: dict[str, Path], profiles: dict[str, Profile]) -> None:
    """Read a profile, after the one that it extends."""
    path = unread.pop(name, None)
    if path is None:
        return

    def refuse(key: str, cause: str) -> InvalidLabError:
        return InvalidLabError([Problem(str(path), key, cause)])

    try:
        data = documents.load_yaml(path, _Loader)
    except yaml.YAMLError as error:
        cause = f"The file is not valid YAML: {' '.join(str(error).split())}"
        raise refuse("", cause) from error
    if not isinstance(data, dict):
        raise refuse("", "A profile must be a mapping, with at least `description` or `extends`.")
    if parent := str(data.get("extends") or "").strip().lower():
        _load(parent, unread, profiles)
        if parent not in profiles:
            raise refuse("extends", unknown_name("profile", parent, profiles))
        base = profiles[parent].spec.model_dump()
        if isinstance(data.get("vars"), dict):
            data["vars"] = base["vars"] | data["vars"]
        data = base | data
    try:
        profiles[name] = Profile(name, path, ProfileFile.model_validate(data))
    except ValidationError as error:
        found = [Problem(str(path), key + within, cause) for key, within, cause in explain(error)]
        raise InvalidLabError(found) from error
