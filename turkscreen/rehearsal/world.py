"""A simulated world: how many papers each criterion excludes, and who comes to work."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class SimulatedWorker:
    """`accuracy[criterion]` is the chance of a right answer on a paper that is (in, out)."""

    accuracy: list[tuple[float, float]]
    tasks: int


@dataclass(frozen=True)
class World:
    """The defaults are the `paper` world of Krivosheev, Casati and Benatallah (2018).

    Lists with one value a criterion repeat when a review has more criteria.
    """

    papers: int = 1000
    power: tuple[float, ...] = (0.14, 0.14, 0.28, 0.42)
    accuracy_factor: tuple[float, ...] = (1.0, 1.0, 1.1, 0.9)
    cheat_share: float = 0.3
    accuracy_range: tuple[float, float] = (0.5, 1.0)
    out_advantage: float = 0.1
    mean_tasks: float = 8.0
    concurrent_workers: int = 5
    seconds_per_answer: float = 20.0

    def power_of(self, criterion: int) -> float:
        return self.power[criterion % len(self.power)]

    def draw_worker(self, criteria: int, rng: np.random.Generator) -> SimulatedWorker:
        tasks = int(rng.geometric(1 / self.mean_tasks))
        if rng.random() < self.cheat_share:
            return SimulatedWorker([(0.5, 0.5)] * criteria, tasks)
        base = rng.uniform(*self.accuracy_range)
        factors = [self.accuracy_factor[c % len(self.accuracy_factor)] for c in range(criteria)]
        accuracy = [(min(1, base * f), min(1, (base + self.out_advantage) * f)) for f in factors]
        return SimulatedWorker(accuracy, tasks)
