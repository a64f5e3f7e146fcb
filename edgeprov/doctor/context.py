"""The data that the checks work with, and the OpenCL queries that they need."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from edgeprov.board import opencl, opencl_libraries
from edgeprov.board.facts import Facts, Library
from edgeprov.board.identity import Chip
from edgeprov.board.records import InstalledEngine
from edgeprov.board.sensors import Sensors
from edgeprov.board_tools.opencl_query import OpenClDevice, OpenClInfo, OpenClQuery
from edgeprov.config.board import Board
from edgeprov.doctor.login_sessions import Logins, Session
from edgeprov.doctor.symptoms import Symptoms

LOADER = "libOpenCL.so.1"
EVERY_LIBRARY = "*"
"""In place of a library's name, this means each library of the generation's engines."""


@dataclass(frozen=True)
class CheckContext:
    board: Board
    facts: Facts
    symptoms: Symptoms
    sensors: Sensors
    now: float
    """The time on the controller's clock."""
    generation: str = ""
    """The folder of the generation to check: the live one, or one that just failed a smoke test."""
    installed: Mapping[str, InstalledEngine] = field(default_factory=dict)
    """That generation's engines."""
    logins: Logins = field(default_factory=Logins)
    """Logins are read only when the live generation is checked."""
    opencl_infos: Mapping[OpenClQuery, OpenClInfo] = field(default_factory=dict)
    probe_error: str = ""
    """Why the OpenCL queries could not be run."""

    @cached_property
    def chip(self) -> Chip:
        return Chip.of(self.board, self.facts)

    @cached_property
    def opencl_engines(self) -> list[str]:
        return [name for name, each in self.board.engines.items() if each.accelerator == "opencl"]

    @property
    def needs_opencl(self) -> bool:
        return not all(self.board.engines[name].may_use_cpu for name in self.opencl_engines)

    @cached_property
    def declared_library(self) -> bool:
        """Whether the examined generation uses a declared library inside the prefix."""
        part = opencl.declared(self.board, self.facts.arch).part
        in_store = bool(part and self.facts.has_build(part.key))
        return in_store and bool(self.generation) and not self.board.settings.opencl_library

    @property
    def driver_is_pending(self) -> bool:
        """Whether `provision` has yet to install the declared driver."""
        return not self.declared_library and opencl.needs_declared(self.board, self.facts)

    @cached_property
    def in_use(self) -> list[Library]:
        """The board's own libraries that engines get."""
        return [] if self.declared_library else opencl_libraries.in_use(self.board, self.facts)

    @cached_property
    def variables(self) -> dict[str, str]:
        """What `provision` sets, or would set, for the driver and for the user."""
        return opencl.variables(self.board, self.facts, self.in_use) | self.board.settings.env

    def is_expected(self, device: OpenClDevice) -> bool:
        kind, name = self.board.expected_device
        return device.type == kind and name.lower() in device.name.lower()

    @property
    def working_device(self) -> OpenClDevice | None:
        """The expected device, if the test kernel gave the right result on it."""
        info = self.opencl_infos.get(self.main)
        if info and info.device and info.first("fp32") == "ok":
            return info.device if self.is_expected(info.device) else None
        return None

    @property
    def main(self) -> OpenClQuery:
        """The query for OpenCL as edgeprov's engines get it, or would get it."""
        if any(name in self.installed for name in self.opencl_engines):
            return OpenClQuery("run", ("libOpenCL.so",), self.generation)
        library = self.in_use[0].path if self.in_use else LOADER
        return OpenClQuery.with_variables(self.variables, "run", (library,))

    @property
    def clinfo(self) -> OpenClQuery:
        loader = next((each.path for each in self.facts.libraries if each.is_loader), LOADER)
        return OpenClQuery.with_variables(self.variables, "ask", (loader,))

    @property
    def clinfo_result(self) -> OpenClInfo:
        """That query's result. It is empty if the query was left out after a hang."""
        return self.opencl_infos.get(self.clinfo) or OpenClInfo([], 0)

    def engine_query(self, engine: str) -> OpenClQuery:
        """Return the query for an engine. If edgeprov has not installed it, upstream's is used."""
        opencl_lookup = self.board.engines[engine].opencl_lookup(self.board.settings.system)
        if engine in self.installed:
            return OpenClQuery("ask", opencl_lookup.names, self.generation)
        return OpenClQuery.with_variables(
            self.variables, "ask", opencl_lookup.unpatched or opencl_lookup.names
        )

    def session_query(self, session: Session) -> OpenClQuery:
        """Return the query for OpenCL as the user's programs get it in that session."""
        return OpenClQuery.with_variables(session.opencl_variables, "ask", ("libOpenCL.so",))

    @property
    def other_programs(self) -> list[OpenClQuery]:
        """The queries for the names that other programs are linked to, in each kind of login."""
        if self.facts.android:
            return []
        names = [LOADER]
        if any(library.path.endswith("/libmali.so.1") for library in self.facts.libraries):
            names.append("libmali.so.1")
        sessions = [session.opencl_variables for session in self.logins.sessions] or [{}]
        return [
            OpenClQuery.with_variables(self.variables | variables, "ask", (name,))
            for name in names
            for variables in sessions
        ]

    @property
    def icds(self) -> dict[str, OpenClQuery]:
        return {
            file: OpenClQuery("load", (name,)) for file, name in self.symptoms.pairs("icd").items()
        }

    @property
    def libraries(self) -> OpenClQuery:
        return OpenClQuery("load", (EVERY_LIBRARY,), self.generation)

    @property
    def queries(self) -> list[OpenClQuery]:
        asked = [self.libraries] if self.generation and self.installed else []
        if self.opencl_engines:
            # A hang ends the list, so the engines' own queries come first.
            asked += [self.main, *map(self.engine_query, self.opencl_engines)]
            asked += map(self.session_query, self.logins.sessions)
            asked += [*self.icds.values(), self.clinfo, *self.other_programs]
        return asked
