"""A recorded crowd: a request gets a recorded vote not yet used, with its worker, or nothing."""

from collections import defaultdict
from collections.abc import Callable
from random import Random

from turkscreen.domain import Standing
from turkscreen.engine.screening import Screening
from turkscreen.rehearsal.recording import Recording
from turkscreen.rehearsal.simulation.pacing import Pacer


class RecordedVotes:
    """Attributes: `empty_requests`, how often a question was asked that had no vote left."""

    def __init__(self, recording: Recording, screening: Screening, rng: Random) -> None:
        self.empty_requests = 0
        self._screening = screening
        papers = {paper.id: number for number, paper in enumerate(recording.papers)}
        criteria = {c.id: (number, c) for number, c in enumerate(recording.criteria)}
        workers: dict[str, int] = {}
        self._unused: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        for vote in recording.votes:
            number, criterion = criteria[vote.criterion]
            worker = workers.setdefault(vote.worker, len(workers))
            question = papers[vote.paper] * len(criteria) + number
            self._unused[question].append((worker, int(criterion.vote(vote.answer))))
        for votes in self._unused.values():
            rng.shuffle(votes)
        for worker in workers.values():
            record = screening.records[worker]
            record.standing, record.pinned = Standing.ADMITTED, True

    def run(self, task_size: int, experts: Callable[[], bool]) -> None:
        """Screen to the end, letting `experts` read when the crowd rests."""
        screening, pacer = self._screening, Pacer(self._screening, task_size)
        pacer.replan_if_due((), force=True)
        while screening.queue or experts():
            if questions := screening.queue.peek(task_size, frozenset()):
                screening.queue.remove(questions)
            for question in questions:
                if votes := self._unused[question]:
                    worker, vote = votes.pop()
                    screening.receive(worker, [question], [vote])
                else:
                    # That no vote is left hints at the answer, so it only closes the question.
                    self.empty_requests += 1
                    screening.close([question])
            pacer.replan_if_due((), force=not screening.queue)
