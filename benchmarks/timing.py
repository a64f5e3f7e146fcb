"""Timing contenders in turns, so that a slow minute of the machine is shared among them."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Times:
    seconds: list[float]

    @property
    def median(self) -> float:
        return median(self.seconds)

    def __str__(self) -> str:
        return f"{self.median:.2f} s ({min(self.seconds):.2f} to {max(self.seconds):.2f})"


def timed(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def in_turns(rounds: int, contenders: Mapping[str, Callable[[], float]]) -> dict[str, Times]:
    """Each contender gives the seconds that count."""
    results = [[contender() for contender in contenders.values()] for _ in range(rounds)]
    return {name: Times([each[n] for each in results]) for n, name in enumerate(contenders)}


def against_goal(what: str, figure: float, most: float) -> str:
    return (
        f"{what}: {figure:.3g}, against at most {most:g}: {'met' if figure <= most else 'MISSED'}"
    )


def require(holds: object, otherwise: str) -> None:
    """A time means nothing unless the work was done."""
    if not holds:
        raise SystemExit(otherwise)
