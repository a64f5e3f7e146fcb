"""The output of edgeprov's own programs: lines of a program's name, a record's, and words."""

import statistics
from collections.abc import Iterable

from edgeprov.engines.base import Inference
from edgeprov.proof.answers import Answer


class Records:
    def __init__(self, program: str, output: Iterable[str]) -> None:
        # Drivers print into the same stream, so only marked lines count.
        lines = (line.split() for line in output)
        self._lines = [words[1:] for words in lines if words[:1] == [f"{program}:"] and words[1:]]

    def each(self, name: str) -> list[list[str]]:
        return [words for kind, *words in self._lines if kind == name]

    def get(self, name: str) -> list[str]:
        return [word for words in self.each(name) for word in words]

    def require(self, *names: str) -> None:
        if absent := [name for name in names if not self.each(name)]:
            raise ValueError(f"it printed no {absent[0]}")

    def inference(self, answer: Answer) -> Inference:
        self.require("steady_ms", "first_run_ms")
        steady, [first] = ([*map(float, self.get(name))] for name in ("steady_ms", "first_run_ms"))
        return Inference(answer, len(steady) + 1, statistics.median(steady), first, steady)
