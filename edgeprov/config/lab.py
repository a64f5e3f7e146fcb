"""From hosts' variables to validated boards. A profile's variables are the weakest."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from edgeprov.apt import RELEASES, own_codename
from edgeprov.arch import Arch, controller_arch
from edgeprov.config.fields import Strict, suggest, unknown
from edgeprov.config.problems import InvalidLabError, Problem, explain
from edgeprov.config.profiles import Profile, load_profiles
from edgeprov.config.settings import Settings
from edgeprov.engines import ENGINES
from edgeprov.engines.base import Engine
from edgeprov.errors import InputError
from edgeprov.models.smoke import RESNET18_WEIGHTS, SmokeModel

GROUP = "boards"

MODELS: dict[str, type[Strict]] = {"edgeprov_": Settings} | {
    f"edgeprov_{name}_": engine for name, engine in ENGINES.items()
}
"""Each model of variables, by the prefix that its fields have in an inventory."""
_KEYS = {prefix + name for prefix, model in MODELS.items() for name in model.model_fields}

M = TypeVar("M", bound=Strict)


@dataclass(frozen=True)
class Variable:
    value: object
    place: str
    unreadable: str | None = None
    """Why Ansible could not render it."""


@dataclass(frozen=True)
class Host:
    """A host as the inventory has it."""

    name: str
    inventory_file: Path
    variables: Mapping[str, Variable]
    """All that look like edgeprov's."""
    in_group: bool = True
    has_address: bool = False
    over_ssh: bool = True


@dataclass(frozen=True)
class Board:
    name: str
    inventory_dir: Path
    profile: Profile
    settings: Settings
    engines: Mapping[str, Engine]
    sandboxed: bool
    """A virtual board that edgeprov itself runs."""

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

    @property
    def model(self) -> SmokeModel:
        return SmokeModel(tuple(self.settings.smoke_weights or [RESNET18_WEIGHTS]))

    def conflicts(self, arch: Arch) -> dict[str, str]:
        """The variables that cannot work on this architecture, each with why."""
        return {
            f"edgeprov_{name}_{option}": cause
            for name, engine in self.engines.items()
            for option, cause in engine.conflicts(arch)
        }


def label(name: str, virtual: bool) -> str:
    return f"{name} (virtual board)" if virtual else name


def validate(hosts: Iterable[Host]) -> list[Board]:
    """The boards, or an InvalidLabError with every problem of every host."""
    checks = [_Check(host, dict(host.variables)) for host in hosts]
    boards = [check.run() for check in checks]
    if problems := [problem for check in checks for problem in check.problems]:
        raise InvalidLabError(problems)
    return [board for board in boards if board]


def select(boards: list[Board], name: str) -> list[Board]:
    """The board of that name, or the boards of that profile: the real ones, if there are any."""
    wanted = name.strip().lower()
    named = [board for board in boards if board.name.lower() == wanted]
    kind = [board for board in boards if board.profile.name == wanted]
    if chosen := named + [b for b in kind if b not in named and not b.settings.virtual] or kind:
        return chosen
    names = {board.name for board in boards} | {board.profile.name for board in boards}
    if wanted in load_profiles(boards[0].inventory_dir):
        raise InputError(f"--board: no host in the inventory has edgeprov_board: {wanted}; add one")
    raise InputError(f"--board: {unknown('board or profile', name, names)}")


@dataclass
class _Check:
    host: Host
    variables: dict[str, Variable]
    problems: list[Problem] = field(default_factory=list)

    def run(self) -> Board | None:
        profile = self._profile()
        if profile:
            inherited = {k: Variable(v, str(profile.path)) for k, v in profile.spec.vars.items()}
            self.variables = inherited | self.variables
        for key, variable in self.variables.items():
            if key not in _KEYS:
                nearest = suggest(key, _KEYS, cutoff=0)
                self._report(key, f"unknown variable; did you mean {nearest}?")
            elif variable.unreadable:
                self._report(key, variable.unreadable)
        if not self.host.in_group:
            self._report("edgeprov_board", f"the host is not in the group {GROUP!r}; add it there")

        settings = self._model(Settings, "edgeprov_")
        engines = {name: self._model(model, f"edgeprov_{name}_") for name, model in ENGINES.items()}
        if not (profile and settings):
            return None
        board = Board(
            self.host.name,
            self.host.inventory_file.parent,
            profile,
            settings,
            {name: engine for name in settings.engines if (engine := engines[name])},
            sandboxed=settings.virtual and not self.host.has_address,
        )
        self._check_combinations(board)
        return board

    def _check_combinations(self, board: Board) -> None:
        for key, cause in board.conflicts(board.assumed_arch).items():
            self._report(key, cause)
        if board.settings.virtual and not self.host.over_ssh:
            self._report("edgeprov_virtual", "a virtual board needs ssh; remove ansible_connection")
        if board.sandboxed and board.assumed_arch != controller_arch():
            if board.assumed_arch == "x86_64":
                self._report("edgeprov_arch", "only Arm boards can be emulated; remove it")
            elif board.assumed_release not in RELEASES:
                self._report("edgeprov_release", "an emulated board needs a release; add it")

    def _profile(self) -> Profile | None:
        profiles = load_profiles(self.host.inventory_file.parent)
        variable = self.variables.get("edgeprov_board")
        if not (variable and isinstance(variable.value, str)):
            return None  # The settings' own validation reports it.
        profile = profiles.get(variable.value.strip().lower())
        if not profile:
            self._report("edgeprov_board", unknown("profile", variable.value, profiles))
        return profile

    def _model(self, model: type[M], prefix: str) -> M | None:
        """The model. Faulty fields are reported and left out, so that checking can go on."""
        values = {
            name: variable.value
            for name in model.model_fields
            if (variable := self.variables.get(prefix + name)) and not variable.unreadable
        }
        while True:
            try:
                return model.model_validate(values, context=self.host.inventory_file.parent)
            except ValidationError as error:
                faults = list(explain(error))
            for name, within, cause in faults:
                self._report(prefix + name, cause, within)
                values.pop(name, None)
            if any(model.model_fields[name].is_required() for name, _, _ in faults):
                return None

    def _report(self, key: str, cause: str, within: str = "") -> None:
        place = self.variables[key].place if key in self.variables else self.host.inventory_file
        self.problems.append(Problem(str(place), key + within, cause, self.host.name))
