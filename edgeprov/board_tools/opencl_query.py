"""Running examine.c on a board, and parsing what it reports about OpenCL."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from edgeprov.board_tools.witness import device_type
from edgeprov.engines.output import Records
from edgeprov.transport.shell import ExtraLimits, Shell
from edgeprov.util.masking import PrivateArgument

_PROGRAM = "examine"
_LAST_STEP = "step compiling fma()"
TIMEOUT_SECONDS = 120
"""The limit for a program that keeps working. hang_watch.h stops one that does not."""

Depth = Literal["load", "ask", "queue", "run"]
"""How far a query goes: load the library, ask for its device, create a queue, or run a kernel."""


@dataclass(frozen=True)
class OpenClQuery:
    depth: Depth
    libraries: tuple[str, ...]
    """The libraries to try. The first that loads is used."""
    generation: str = ""
    """The folder of the generation whose environment is used. By default it is the login's."""
    assignments: tuple[str, ...] = ()
    """More variables, each as NAME=VALUE."""

    @classmethod
    def with_variables(
        cls, variables: Mapping[str, str], depth: Depth, libraries: tuple[str, ...]
    ) -> "OpenClQuery":
        assignments = tuple(f"{name}={value}" for name, value in sorted(variables.items()))
        return cls(depth, libraries, assignments=assignments)


@dataclass(frozen=True)
class OpenClDevice:
    name: str
    type: str
    version: str
    driver: str
    extensions: list[str]
    image2d: tuple[int, int]
    profiling: bool
    """The device has not refused a queue that times kernels. `ask` does not try that."""


@dataclass(frozen=True)
class OpenClInfo:
    """The result of one query."""

    output: list[str]
    status: int | None
    """The program's exit status. None after a timeout."""

    def each(self, record: str) -> list[str]:
        return [" ".join(words) for words in Records(_PROGRAM, self.output).each(record)]

    def first(self, record: str) -> str:
        return next(iter(self.each(record)), "")

    @property
    def library(self) -> str:
        return self.first("library")

    @property
    def device(self) -> OpenClDevice | None:
        numbers = self.first("numbers").split()
        extensions = self.first("extensions").split()
        if not (self.each("extensions") and len(numbers) == 4 and "".join(numbers).isdecimal()):
            return None
        bits, _, width, height = map(int, numbers)
        return OpenClDevice(
            name=self.first("name"),
            type=device_type(bits),
            version=self.first("version"),
            driver=self.first("driver"),
            extensions=extensions,
            image2d=(width, height),
            profiling=not self.first("no_profiling"),
        )

    @property
    def other_output(self) -> str:
        """What the driver printed."""
        lines = (line.strip() for line in self.output if not line.startswith(f"{_PROGRAM}:"))
        return " / ".join(filter(None, lines))

    @property
    def output_of_plain_kernels(self) -> list[str]:
        """The output before the program compiles its last, demanding kernel."""
        return [*itertools.takewhile(lambda line: _LAST_STEP not in line, self.output)]

    @property
    def hang(self) -> str:
        """Describe how the program hung. Empty if it did not."""
        during = "".join(f" while {step}" for step in self.each("step")[-1:])
        if self.status is None:
            return f"the test program had not ended after {TIMEOUT_SECONDS} seconds{during}"
        if seconds := self.first("hung"):
            return f"the test program hung{during}, and was stopped after {seconds} seconds"
        return ""

    @property
    def crash(self) -> str:
        """Describe how the program hung or crashed. Empty if it ran to its end."""
        if self.hang:
            return self.hang
        return f"the test program crashed with status {self.status}" if self.status else ""


def run_queries(
    shell: Shell, program: str | bytes, queries: Sequence[OpenClQuery]
) -> dict[OpenClQuery, OpenClInfo]:
    """Run the queries in order. `program` is the utilities' folder on the board, or their archive.

    The queries after a hang get no result, because they would hang too. Only a test kernel that
    hangs says nothing of the other queries, which run no kernel.
    """
    distinct = list(dict.fromkeys(queries))
    infos = _run_until_hang(shell, program, distinct)
    rest = [query for query in distinct if query not in infos]
    if rest and any(q.depth == "run" and info.hang and info.device for q, info in infos.items()):
        infos |= _run_until_hang(shell, program, rest)
    return infos


def _run_until_hang(
    shell: Shell, program: str | bytes, queries: list[OpenClQuery]
) -> dict[OpenClQuery, OpenClInfo]:
    folder, archive = (program, b"") if isinstance(program, str) else ("", program)
    words = []
    for each in queries:
        words += [each.generation, each.depth, "\n".join(each.libraries)]
        words.append(PrivateArgument("\n".join(each.assignments)))
    reply = shell.run(
        "opencl_query",
        folder,
        str(TIMEOUT_SECONDS),
        *words,
        data=archive,
        extra=ExtraLimits(TIMEOUT_SECONDS * len(queries)),
    )
    output = reply.grouped("output")
    statuses = dict(reply.rows("ended", 2))
    infos: dict[OpenClQuery, OpenClInfo] = {}
    for number, query in enumerate(queries):
        status = statuses.get(str(number))
        if status is None and infos:
            break
        ended = int(status) if status and status.isdecimal() else None
        infos[query] = OpenClInfo(output.get(str(number), []), ended)
    return infos
