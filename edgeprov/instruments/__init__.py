"""Two small programs that every board gets: `examine` tries OpenCL, and `meter` watches a run."""

from pathlib import Path

from edgeprov.build.recipe import Build, Command
from edgeprov.build.toolchain import Toolchain

NAME = "instruments"
_SOURCES = tuple(Path(__file__).with_name(name) for name in ("examine.c", "meter.c"))


def build(toolchain: Toolchain) -> Build:
    commands = tuple(
        Command((toolchain.cc, "-std=gnu11", "-O2", file.name, "-o", f"out/{file.stem}", "-ldl"))
        for file in _SOURCES
    )
    return Build.compiled(NAME, "edgeprov's instruments", _SOURCES, commands, toolchain)
