"""Packing wanted questions and gold into tasks."""

from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import cycle
from random import Random

import numpy as np

from turkscreen.domain import Standing, Vote
from turkscreen.engine.gate import Record
from turkscreen.settings import TaskSettings
from turkscreen.strategies.protocol import Ints

ENTRY_CRITERIA = 4
"""More criteria than this would make an entry test mostly instructions."""
_SMALL_TASK = 5


@dataclass(frozen=True)
class Task:
    """Questions in page order. It is for admitted workers, or for newcomers if it is `entry`.

    Attributes:
        avoid: workers who have already answered one of its questions.
        only: if not empty, the only workers who may take it, because it holds less gold.
    """

    questions: tuple[int, ...]
    entry: bool = False
    slots: int = 1
    avoid: tuple[int, ...] = ()
    only: tuple[int, ...] = ()


class Queue:
    """The questions that a strategy wants answered, in one lane for each criterion."""

    def __init__(self, requests: Ints, criteria: int) -> None:
        ranks = [np.flatnonzero(requests % criteria == c) for c in range(criteria)]
        self._lanes: list[list[int]] = [requests[lane].tolist() for lane in ranks]
        self._ranks: list[list[int]] = [lane.tolist() for lane in ranks]

    def __len__(self) -> int:
        return sum(map(len, self._lanes))

    def peek(self, size: int, skip: Set[int]) -> list[int]:
        """Up to `size` distinct questions on one criterion: the best full task, or the fullest."""
        lanes = sorted((ranks[0], c) for c, ranks in enumerate(self._ranks) if ranks)
        fullest: dict[int, None] = {}
        for _, criterion in lanes:
            picked: dict[int, None] = {}
            for question in self._lanes[criterion]:
                if question not in skip:
                    picked[question] = None
                    if len(picked) == size:
                        return list(picked)
            fullest = max(fullest, picked, key=len)
        return list(fullest)

    def remove(self, questions: Sequence[int]) -> None:
        """Take off one request for each of the questions that `peek` gave."""
        criterion = questions[0] % len(self._lanes)
        lane, ranks, count = self._lanes[criterion], self._ranks[criterion], len(questions)
        if lane[:count] == questions:
            del lane[:count], ranks[:count]
            return
        places = [-1]
        for question in questions:
            places.append(lane.index(question, places[-1] + 1))
        for place in reversed(places[1:]):
            del lane[place], ranks[place]


class Packer:
    """Deals gold into entry tests and work tasks.

    Args:
        tests: the right `Vote` on each gold question that may be used as a test.
        example_papers: papers shown as examples, which an entry test avoids where it can.
    """

    def __init__(
        self,
        settings: TaskSettings,
        tests: Mapping[int, int],
        criteria: int,
        rng: Random,
        example_papers: Collection[int] = (),
    ) -> None:
        self.settings = settings
        self._criteria = criteria
        self._rng = rng
        self._example_papers = example_papers
        self._piles: dict[tuple[int, int], list[int]] = {
            (criterion, side): [] for criterion in range(criteria) for side in (Vote.IN, Vote.OUT)
        }
        for question, side in tests.items():
            self._piles[question % criteria, side].append(question)

    def entry_test(self, length: int) -> list[int]:
        """Up to `length` gold questions, balanced over criteria and classes, in criterion order."""
        rng, criteria = self._rng, self._criteria
        chosen = rng.sample(range(criteria), min(criteria, ENTRY_CRITERIA))
        first = rng.choice((Vote.IN, Vote.OUT))
        turns = [(c, first * (-1) ** (n + lap)) for lap in (0, 1) for n, c in enumerate(chosen)]
        questions: list[int] = []
        papers = set(self._example_papers)
        misses = 0
        for turn in cycle(turns):
            if len(questions) == length or misses == len(turns):
                break
            pile = self._piles[turn]
            spare = [q for q in pile if q // criteria not in papers]
            if not (spare := spare or [q for q in pile if q not in questions]):
                misses += 1
                continue
            misses = 0
            questions.append(rng.choice(spare))
            papers.add(questions[-1] // criteria)
        rng.shuffle(questions)
        return sorted(questions, key=lambda question: question % criteria)

    def gold_due(self, record: Record, work: int | None = None) -> int:
        """How many gold questions this worker's task should hide among `work` others."""
        light = record.standing == Standing.TRUSTED or (work is not None and work <= _SMALL_TASK)
        return (self.settings.gold + 1) // 2 if light else self.settings.gold

    def fresh_gold(self, criterion: int, record: Record) -> list[list[int]]:
        """Of each class, the gold that this worker has not seen."""
        piles = (self._piles[criterion, side] for side in (Vote.IN, Vote.OUT))
        return [[q for q in pile if q not in record.seen] for pile in piles]

    def with_gold(self, work: Sequence[int], record: Record) -> list[int]:
        """`work` shuffled with gold of both classes that is fresh to this worker."""
        rng = self._rng
        piles = self.fresh_gold(work[0] % self._criteria, record)
        side = rng.getrandbits(1)
        questions = list(work)
        for turn in range(self.gold_due(record, len(work))):
            if pile := piles[(side + turn) % 2] or piles[(side + turn + 1) % 2]:
                gold = pile.pop(rng.randrange(len(pile)))
                questions.append(gold)
        rng.shuffle(questions)
        return questions
