"""The order in which a fleet is changed: a canary of each kind, and then batches."""

import math
from collections import Counter
from collections.abc import Collection

from pydantic import BaseModel

_CANARIES = 2
"""One sick board must not hold back its kind, and a bad change must not reach a third."""


class Rollout(BaseModel):
    kinds: dict[str, str]
    """Each board, in the inventory's order, with a name that it shares with its like."""
    batch_size: int
    failure_threshold: int
    wave: list[str] = []
    """The boards whose turn it is."""
    canaries: list[str] = []
    went_live: dict[str, bool] = {}
    """Of each board that has had its turn."""
    held: dict[str, str] = {}
    """The boards that will get no turn, each with why."""

    @property
    def most_waves(self) -> int:
        followers = len(self.kinds) - len(set(self.kinds.values()))
        return min(len(self.kinds), _CANARIES + math.ceil(followers / self.batch_size))

    def advance(self, succeeded: Collection[str]) -> None:
        """Close the wave, in which those boards went live, and choose the next."""
        self.went_live |= {name: name in succeeded for name in self.wave}
        trusted = {self.kinds[name] for name, live in self.went_live.items() if live}
        stop, self.wave = self._past_the_threshold(), []
        chosen: Counter[str | None] = Counter()
        for name, kind in self.kinds.items():
            if name in self.went_live or name in self.held:
                continue
            if stop:
                self.held[name] = stop
            elif kind in trusted:
                chosen[None] += 1
                self.wave += [name] * (chosen[None] <= self.batch_size)
            elif not chosen[kind]:
                dead = [canary for canary in self.canaries if self.kinds[canary] == kind]
                if len(dead) == _CANARIES:
                    self.held[name] = f"the canaries of its kind failed: {', '.join(dead)}"
                else:
                    chosen[kind] += 1
                    self.canaries.append(name)
                    self.wave.append(name)

    def _past_the_threshold(self) -> str | None:
        """Canaries do not count, since they speak only for their kind."""
        results = [live for name, live in self.went_live.items() if name not in self.canaries]
        if (failed := results.count(False)) * 100 <= self.failure_threshold * len(results):
            return None
        return (
            f"{failed} of {len(results)} boards failed after the canaries, which is more than "
            f"edgeprov_failure_threshold ({self.failure_threshold}%)"
        )
