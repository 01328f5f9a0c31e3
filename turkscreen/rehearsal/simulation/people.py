"""Simulated workers answering questions whose truth only they are told."""

from collections.abc import Sequence
from random import Random

import numpy as np

from turkscreen.domain import Vote
from turkscreen.engine.packing import Task
from turkscreen.rehearsal.world import GUESSING, SimulatedWorker, World
from turkscreen.strategies.protocol import Ints


class People:
    """`appearance` is (papers, criteria): the `Vote` that each question seems to deserve."""

    def __init__(self, world: World, appearance: Ints, rng: np.random.Generator) -> None:
        self.world = world
        self._criteria = appearance.shape[1]
        self._appearance: list[int] = appearance.ravel().tolist()
        self._looks_out: list[bool] = (appearance == Vote.OUT).any(axis=1).tolist()
        self._rng = rng
        self._luck = Random(int(rng.integers(2**62))).random
        self._workers: list[SimulatedWorker] = []
        self._tasks_left: list[int] = []

    @property
    def can_arrive(self) -> bool:
        return not self.world.team or len(self._workers) < self.world.team

    def arrive(self) -> int:
        self._workers.append(self.world.draw_worker(self._criteria, self._rng))
        self._tasks_left.append(self._workers[-1].tasks)
        return len(self._workers) - 1

    def stays(self, worker: int) -> bool:
        return self._tasks_left[worker] > 0

    def seconds(self, task: Task) -> float:
        return len(task.questions) * self.world.seconds_per_answer

    def answer(self, worker: int, task: Task) -> Sequence[int]:
        person, criteria, luck = self._workers[worker], self._criteria, self._luck
        self._tasks_left[worker] -= not task.entry
        lazy = person.stops_trying and not task.entry
        accuracy = [GUESSING] * criteria if lazy else person.accuracy
        looks, out = self._appearance, self._looks_out
        return [
            looks[q] if luck() < accuracy[q % criteria][out[q // criteria]] else -looks[q]
            for q in task.questions
        ]
