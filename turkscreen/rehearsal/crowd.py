"""Made-up workers who fill in task pages, by simulation or from a recording."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from turkscreen.domain import Answer, Criterion, Paper, Vote
from turkscreen.rehearsal.reading import PageReader, ShownPaper, as_shown
from turkscreen.rehearsal.world import SimulatedWorker, World


class Crowd(Protocol):
    concurrent_workers: int
    seconds_per_answer: float

    def tasks(self, worker: int) -> int | None:
        """The work tasks that this worker will do, entry test aside; None if there is no such one.

        Depends only on the crowd's seed and `worker`.
        """

    def fill(self, worker: int, html: str, assignment: str) -> list[tuple[str, str]]:
        """The radio fields that a browser would post. Depends only on the seed and arguments."""


class _WorldCrowd(ABC):
    """Workers 0, 1, 2 and so on without end, who come and go as the world says."""

    def __init__(
        self,
        world: World,
        criteria: Sequence[Criterion],
        answers: Iterable[tuple[Paper, str, Answer]],
        seed: int = 0,
    ) -> None:
        self.concurrent_workers = world.concurrent_workers
        self.seconds_per_answer = world.seconds_per_answer
        self._world = world
        self._seed = seed
        self._criteria = {criterion.id: criterion for criterion in criteria}
        self._answers: dict[tuple[ShownPaper, str], list[Answer]] = {}
        for paper, criterion_id, answer in answers:
            self._answers.setdefault((as_shown(paper), criterion_id), []).append(answer)
        self._reader = PageReader(criteria, dict.fromkeys(paper for paper, _ in self._answers))

    def tasks(self, worker: int) -> int | None:
        return self._worker(worker).tasks if worker >= 0 else None

    def fill(self, worker: int, html: str, assignment: str) -> list[tuple[str, str]]:
        person = self._worker(worker)
        fields = []
        for question in self._reader.questions(html):
            answer = Answer.UNCLEAR
            if question.criterion is not None:
                luck = self._uniform(worker, assignment, *question.paper, question.criterion)
                answer = self._answer(person, question.paper, question.criterion, luck)
            fields.append((question.field, answer.value))
        return fields

    @abstractmethod
    def _answer(
        self, person: SimulatedWorker, paper: ShownPaper, criterion_id: str, luck: float
    ) -> Answer:
        """What `person` says, given `luck`, which is uniform on [0, 1)."""

    def _worker(self, worker: int) -> SimulatedWorker:
        rng = np.random.default_rng(self._hash("worker", worker))
        return self._world.draw_worker(len(self._criteria), rng)

    def _hash(self, *parts: object) -> int:
        text = "\n".join(map(str, (self._seed, *parts)))
        return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=6).digest())

    def _uniform(self, *parts: object) -> float:
        return self._hash(*parts) / 2**48


class SimulatedCrowd(_WorldCrowd):
    """Workers who give the true answer with the accuracy that the world drew for them.

    `known` holds (paper, criterion ID, true answer); of two for one question, the later counts.
    Other truths are made up from the paper's text, at the world's rate of exclusion.
    """

    def __init__(
        self,
        world: World,
        criteria: Sequence[Criterion],
        known: Iterable[tuple[Paper, str, Answer]] = (),
        seed: int = 0,
    ) -> None:
        super().__init__(world, criteria, known, seed)
        self._position = {criterion_id: i for i, criterion_id in enumerate(self._criteria)}

    def truth(self, paper: Paper, criterion_id: str) -> Answer:
        return self._truth(as_shown(paper), criterion_id)

    def _truth(self, paper: ShownPaper, criterion_id: str) -> Answer:
        if known := self._answers.get((paper, criterion_id)):
            return known[-1]
        power = self._world.power_of(self._position[criterion_id])
        is_out = self._uniform("truth", *paper, criterion_id) < power
        return self._criteria[criterion_id].answer(Vote.OUT if is_out else Vote.IN)

    def _answer(
        self, person: SimulatedWorker, paper: ShownPaper, criterion_id: str, luck: float
    ) -> Answer:
        criterion = self._criteria[criterion_id]
        vote = criterion.vote(self._truth(paper, criterion_id))
        is_out = any(c.vote(self._truth(paper, c.id)) == Vote.OUT for c in self._criteria.values())
        accuracy = person.accuracy[self._position[criterion_id]][is_out]
        return criterion.answer(vote if luck < accuracy else -vote)


class RecordedCrowd(_WorldCrowd):
    """Workers who repeat one of the `recorded` answers at random, or say "unclear" if none is.

    `criteria` may hold one ID several times, once for each wording of its question.
    """

    def __init__(
        self,
        world: World,
        criteria: Sequence[Criterion],
        recorded: Iterable[tuple[Paper, str, Answer]],
        seed: int = 0,
    ) -> None:
        super().__init__(world, criteria, recorded, seed)

    def _answer(
        self, person: SimulatedWorker, paper: ShownPaper, criterion_id: str, luck: float
    ) -> Answer:
        answers = self._answers.get((paper, criterion_id), [Answer.UNCLEAR])
        return answers[int(luck * len(answers))]
