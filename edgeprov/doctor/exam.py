"""All that the checks have to go by."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from edgeprov.board import opencl
from edgeprov.board.facts import Facts, Library
from edgeprov.board.records import Installed
from edgeprov.board.sensors import Sensors
from edgeprov.config.board import Board
from edgeprov.doctor.symptoms import Symptoms
from edgeprov.instruments.examining import Question, Sight

_LOADER = "libOpenCL.so.1"
EVERY_LIBRARY = "*"
"""In place of a library's name: each one of the generation's engines."""


@dataclass(frozen=True)
class Exam:
    board: Board
    facts: Facts
    symptoms: Symptoms
    sensors: Sensors
    now: float
    """By the controller's clock."""
    generation: str = ""
    """The folder of the one to examine: the live one, or one that has just failed its proof."""
    installed: Mapping[str, Installed] = field(default_factory=dict)
    """Its engines."""
    sights: Mapping[Question, Sight] = field(default_factory=dict)
    blindness: str = ""
    """Why there are no sights."""

    @cached_property
    def opencl_engines(self) -> list[str]:
        return [name for name, each in self.board.engines.items() if each.accelerator == "opencl"]

    @property
    def needs_opencl(self) -> bool:
        return not all(self.board.engines[name].may_use_cpu for name in self.opencl_engines)

    @cached_property
    def in_use(self) -> list[Library]:
        return opencl.in_use(self.board, self.facts)

    @property
    def main(self) -> Question:
        """OpenCL as edgeprov's engines have it, or would have it."""
        if any(name in self.installed for name in self.opencl_engines):
            return Question("run", ("libOpenCL.so",), self.generation)
        return Question("run", (self.in_use[0].path if self.in_use else _LOADER,))

    @property
    def clinfo(self) -> Question:
        return Question("ask", (_LOADER,))

    def way_of(self, engine: str) -> Question:
        """Until edgeprov has installed it, that of upstream's own build."""
        loading = self.board.engines[engine].loading(self.board.settings.system)
        if engine in self.installed:
            return Question("ask", loading.names, self.generation)
        return Question("ask", loading.unpatched or loading.names)

    @property
    def icds(self) -> dict[str, Question]:
        return {
            file: Question("load", (name,)) for file, name in self.symptoms.pairs("icd").items()
        }

    @property
    def libraries(self) -> Question:
        return Question("load", (EVERY_LIBRARY,), self.generation)

    @property
    def questions(self) -> list[Question]:
        asked = [self.libraries] if self.generation else []
        if self.opencl_engines:
            asked += [self.main, self.clinfo, *map(self.way_of, self.opencl_engines)]
            asked += self.icds.values()
        return asked
