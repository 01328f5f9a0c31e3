"""A pull market: each worker asks for a task, and it is packed for them on the spot."""

import heapq
from collections.abc import Callable, Iterator

from turkscreen.domain import Standing
from turkscreen.engine.desk import deal
from turkscreen.engine.packing import Packer, Task
from turkscreen.engine.screening import Screening
from turkscreen.rehearsal.simulation.pacing import Pacer
from turkscreen.rehearsal.simulation.people import People

MAX_APPLICANTS_IN_VAIN = 2000


def run_pull(
    screening: Screening, packer: Packer, people: People, experts: Callable[[], bool]
) -> float:
    """Screen to the end, letting `experts` read when the crowd rests. Returns simulated seconds."""
    pacer, seats = Pacer(screening, packer.settings.size), people.world.concurrent_workers
    busy: list[tuple[float, int, Task]] = []
    idle: list[int] = []
    now, in_vain, tests = 0.0, 0, screening.settings.entry_length(push=False)

    def pending() -> Iterator[int]:
        return (q for _, _, task in busy if not task.entry for q in task.questions)

    def start(worker: int) -> bool:
        record = screening.records[worker]
        if task := deal(screening.queue, packer, record, tests, screening.unfair_tests):
            heapq.heappush(busy, (now + people.seconds(task), worker, task))
        return task is not None

    def needs_newcomer() -> bool:
        entering = sum(task.entry for _, _, task in busy)
        backlog = len(screening.queue) >= (entering + 1) * packer.settings.size
        wanted = backlog or (not busy and len(screening.queue) > 0)
        return wanted and people.can_arrive and in_vain < MAX_APPLICANTS_IN_VAIN

    pacer.replan_if_due((), force=True)
    while True:
        idle = [w for w in idle if may_work(screening, w) and (len(busy) >= seats or not start(w))]
        while len(busy) < seats and needs_newcomer():
            worker = people.arrive()
            screening.records[worker].invited = bool(people.world.team)
            start(worker)
        if not busy:
            if not screening.queue and not experts():
                return now
            screening.close(screening.queue)
            pacer.replan_if_due((), force=True)
            continue
        now, worker, task = heapq.heappop(busy)
        votes = people.answer(worker, task)
        screening.receive(
            worker, task.questions, votes, entry=task.entry, more_tests=task.more_tests
        )
        standing = screening.records[worker].standing
        in_vain = 0 if standing.counts else in_vain + (standing == Standing.FAILED)
        if people.stays(worker):
            idle.append(worker)
        if not task.entry:
            pacer.replan_if_due(pending())


def may_work(screening: Screening, worker: int) -> bool:
    standing = screening.records[worker].standing
    return standing.works or standing == Standing.NEW
