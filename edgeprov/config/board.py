"""A validated board."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from edgeprov.apt import own_codename
from edgeprov.arch import SYSTEM_NAMES, Arch, controller_arch
from edgeprov.build.toolchain import Machine
from edgeprov.config import builders
from edgeprov.config.fields import unknown
from edgeprov.config.profiles import Profile
from edgeprov.config.settings import Settings
from edgeprov.engines.base import Engine, Target
from edgeprov.models.declaration import Declaration, built_in
from edgeprov.models.model import Model


@dataclass(frozen=True)
class Board:
    name: str
    inventory_dir: Path
    profile: Profile
    settings: Settings
    engines: Mapping[str, Engine]
    sandboxed: bool
    """A virtual board that edgeprov itself runs."""
    builders: tuple[Machine, ...] = ()

    @property
    def label(self) -> str:
        return label(self.name, self.settings.virtual)

    @property
    def assumed_arch(self) -> Arch:
        usual = None if self.settings.virtual else self.profile.spec.arch
        return self.settings.arch or usual or controller_arch()

    @property
    def assumed_release(self) -> str:
        return self.settings.release or (own_codename() if self.sandboxed else "")

    def model(self, engine: str) -> Model:
        name = self.engines[engine].model
        own = self.settings.models.get(name)
        return Model(name, own or Declaration.model_validate(built_in()[name]))

    def conflicts(self, arch: Arch) -> list[tuple[str, str]]:
        """The variables that cannot work on this architecture, each with why."""
        of_engines = [
            (f"edgeprov_{name}_{option}", cause)
            if option
            else ("edgeprov_engines", f"{name}: {cause}")
            for name in self.engines
            for option, cause in self._engine_conflicts(name, arch)
        ]
        return [*of_engines, *self._build_conflicts(arch)]

    def _engine_conflicts(self, name: str, arch: Arch) -> Iterator[tuple[str, str]]:
        engine, system = self.engines[name], self.settings.system
        if system not in engine.systems:
            yield "", f"it is not built for {SYSTEM_NAMES[system]}; remove it"
        elif engine.model not in (models := {*built_in(), *self.settings.models}):
            yield "model", unknown("model", engine.model, models)
        elif (model := self.model(name)).format not in engine.formats:
            formats = " or ".join(engine.formats)
            yield "model", f"{model.name} is {model.format}; choose a model that is {formats}"
        elif bool(model.declared.expect.labels) != engine.detects:
            kind, key = ("classifier", "labels") if engine.detects else ("detector", "top1")
            yield "model", f"{model.name} is a {kind}; this smoke run needs one with expect.{key}"
        else:
            yield from engine.conflicts(Target(arch, system, model, self.settings.env))

    def _build_conflicts(self, arch: Arch) -> Iterator[tuple[str, str]]:
        system, place = self.settings.system, self.settings.build_on
        name = SYSTEM_NAMES[system]
        usual = {"linux": place, "android": "controller"}.get(system, "builder")
        if place not in ("auto", usual):
            yield "edgeprov_build_on", f"builds for {name} are made on a {usual}; remove it"
        elif usual == "builder" and not builders.able(self.builders, system, arch):
            key = "edgeprov_build_on" if system == "linux" else "edgeprov_system"
            yield key, f"no host of the group 'builders' can build for {arch} {name}; add one"
        if system == "android" and not self.settings.android_ndk:
            yield "edgeprov_android_ndk", "is required for Android; name the NDK's folder"


def label(name: str, virtual: bool) -> str:
    return f"{name} (virtual board)" if virtual else name
