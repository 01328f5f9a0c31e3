"""A simulated world: how many papers each criterion excludes, and who comes to work."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from turkscreen.settings import MAX_CRITERIA, Table, any_case

Share = Annotated[float, Field(ge=0, le=1)]
PerCriterion = Field(min_length=1, max_length=MAX_CRITERIA)
GUESSING = (0.5, 0.5)


@dataclass(frozen=True)
class SimulatedWorker:
    """`accuracy[criterion]` is the chance of a right answer on a paper that is (in, out)."""

    accuracy: list[tuple[float, float]]
    tasks: int
    stops_trying: bool = False


class World(Table):
    """The defaults are the `paper` world of Krivosheev, Casati and Benatallah (2018).

    There are as many criteria as values of `power`. The other lists repeat to that length.
    """

    papers: int = Field(default=1000, ge=1, le=2_000_000)
    power: Annotated[tuple[Share, ...], PerCriterion] = (0.14, 0.14, 0.28, 0.42)
    accuracy_factor: Annotated[tuple[Annotated[float, Field(ge=0)], ...], PerCriterion] = (
        1.0,
        1.0,
        1.1,
        0.9,
    )
    difficulty: Annotated[tuple[Annotated[float, Field(ge=0)], ...], PerCriterion] = (0.0,)
    fixed_accuracy: Annotated[tuple[Share, ...], PerCriterion] = (0.0,)
    """Where not 0, every honest worker's accuracy on that criterion."""
    misleading_share: Share = 0
    cheat_share: Share = 0.3
    stops_trying_share: Share = 0
    accuracy_range: tuple[Share, Share] = (0.5, 1.0)
    out_advantage: float = Field(default=0.1, ge=-0.5, le=0.5)
    mean_tasks: float = Field(default=8.0, ge=1, le=1e6)
    team: int = Field(default=0, ge=0, le=10_000)
    """If not 0, the only workers there are: invited, and staying to the end."""
    concurrent_workers: int = Field(default=5, ge=1, le=10_000)
    seconds_per_answer: float = Field(default=20.0, gt=0, le=3600)
    gold_per_criterion: int = Field(default=20, ge=6, le=10_000)
    market: Annotated[Literal["pull", "push"], any_case] = "pull"

    @model_validator(mode="after")
    def _range_is_ordered(self) -> Self:
        if self.accuracy_range[0] > self.accuracy_range[1]:
            raise ValueError("accuracy_range must give its lower end first")
        return self

    def power_of(self, criterion: int) -> float:
        return _nth(self.power, criterion)

    def draw_worker(self, criteria: int, rng: np.random.Generator) -> SimulatedWorker:
        tasks = 2**62 if self.team else int(rng.geometric(1 / self.mean_tasks))
        if rng.random() < self.cheat_share:
            return SimulatedWorker([GUESSING] * criteria, tasks)
        lowest, highest = self.accuracy_range
        base = lowest + (highest - lowest) * rng.random()
        accuracy = [
            (self._accuracy(base, c), self._accuracy(base + self.out_advantage, c))
            for c in range(criteria)
        ]
        return SimulatedWorker(accuracy, tasks, rng.random() < self.stops_trying_share)

    def _accuracy(self, base: float, criterion: int) -> float:
        skill = min(1, base * self.accuracy_factor[criterion % len(self.accuracy_factor)])
        eased = 0.5 + (skill - 0.5) * math.exp(-_nth(self.difficulty, criterion))
        return _nth(self.fixed_accuracy, criterion) or eased


def _nth(values: tuple[float, ...], criterion: int) -> float:
    return values[criterion % len(values)]
