"""Every answer given so far, in compact columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from turkscreen.strategies.protocol import Ints, Mask

MISSING = 2
"""Stands where a `Vote` would, for an answer that was skipped or made no sense."""


class Use(IntEnum):
    """What an answer is good for, should its worker's votes count."""

    CHECKED = 0
    UNCHECKED = 1
    """From a task that held no gold fresh to its worker."""
    REPEAT = 2
    RUSHED = 3
    MISSING = 4


@dataclass(frozen=True)
class Answers:
    """(answers,) columns, in the order given."""

    worker: Ints
    question: Ints
    vote: Ints
    use: Ints

    def where(self, mask: Mask) -> "Answers":
        return Answers(self.worker[mask], self.question[mask], self.vote[mask], self.use[mask])


class AnswerLog:
    """`tasks` has each paid task's first place in the log, and its number of answers."""

    def __init__(self) -> None:
        self.tasks: list[tuple[int, int]] = []
        self._columns = np.empty((4, 1024), np.int64)
        self._stored = 0
        self._fresh: tuple[list[int], ...] = ([], [], [], [])

    def __len__(self) -> int:
        return self._stored + len(self._fresh[0])

    def add(
        self, worker: int, questions: Sequence[int], votes: Sequence[int], uses: Sequence[int]
    ) -> None:
        fresh_workers, fresh_questions, fresh_votes, fresh_uses = self._fresh
        fresh_workers.extend([worker] * len(votes))
        fresh_questions.extend(questions)
        fresh_votes.extend(votes)
        fresh_uses.extend(uses)

    def snapshot(self) -> Answers:
        """Views of all the answers so far."""
        size = len(self)
        if size > self._columns.shape[1]:
            self._columns = np.pad(self._columns, ((0, 0), (0, size)))
        self._columns[:, self._stored : size] = self._fresh
        self._stored, self._fresh = size, ([], [], [], [])
        return Answers(*self._columns[:, :size])
