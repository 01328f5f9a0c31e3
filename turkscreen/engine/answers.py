"""Every answer given so far, in compact columns."""

from array import array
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
    def __init__(self) -> None:
        self._columns = [array("q") for _ in range(4)]

    def __len__(self) -> int:
        return len(self._columns[0])

    def add(
        self, worker: int, questions: Sequence[int], votes: Sequence[int], uses: Sequence[int]
    ) -> None:
        for column, values in zip(
            self._columns, ([worker] * len(votes), questions, votes, uses), strict=True
        ):
            column.extend(values)

    def snapshot(self) -> Answers:
        return Answers(*(np.array(column, np.int64) for column in self._columns))
