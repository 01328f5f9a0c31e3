"""A push market: the daemon's dispatcher publishes tasks, and whoever qualifies takes them."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field

from turkscreen.domain import Decision
from turkscreen.engine.dispatch import Dispatcher, OpenTask
from turkscreen.engine.packing import Packer, Task
from turkscreen.engine.screening import Screening
from turkscreen.rehearsal.simulation.pacing import Pacer
from turkscreen.rehearsal.simulation.people import People
from turkscreen.rehearsal.simulation.pull import MAX_APPLICANTS_IN_VAIN, may_work
from turkscreen.settings import MarketSettings

_POLL_SECONDS = 30
_IDLE_TICKS = 60


@dataclass
class _Offer:
    task: Task
    free: int
    held: int = 0
    done: list[tuple[int, list[int]]] = field(default_factory=list)


class _Market:
    def __init__(self, screening: Screening, people: People) -> None:
        self.offers: dict[int, _Offer] = {}
        self.now = 0.0
        self.applicants_in_vain = 0
        self._screening = screening
        self._people = people
        self._busy: list[tuple[float, int, int]] = []
        self.idle: list[int] = []

    def run_until(self, time: float) -> None:
        self._fill_seats()
        while self._busy and self._busy[0][0] <= time:
            self.now, worker, number = heapq.heappop(self._busy)
            offer = self.offers[number]
            offer.held -= 1
            offer.done.append((worker, list(self._people.answer(worker, offer.task))))
            if self._people.stays(worker):
                self.idle.append(worker)
            self._fill_seats()
        self.now = time

    def _fill_seats(self) -> None:
        while len(self._busy) < self._people.world.concurrent_workers:
            if not (match := self._known_worker() or self._newcomer()):
                return
            worker, number = match
            offer = self.offers[number]
            offer.free, offer.held = offer.free - 1, offer.held + 1
            done_at = self.now + self._people.seconds(offer.task)
            heapq.heappush(self._busy, (done_at, worker, number))

    def _known_worker(self) -> tuple[int, int] | None:
        records = self._screening.records
        self.idle = [worker for worker in self.idle if may_work(self._screening, worker)]
        for number, offer in self.offers.items():
            for worker in self.idle if offer.free and not offer.task.entry else ():
                if records[worker].standing.works and offer.task.is_open_to(worker):
                    self.idle.remove(worker)
                    return worker, number
        return None

    def _newcomer(self) -> tuple[int, int] | None:
        test = next((n for n, o in self.offers.items() if o.free and o.task.entry), None)
        if test is None or not self._people.can_arrive:
            return None
        if self.applicants_in_vain >= MAX_APPLICANTS_IN_VAIN:
            return None
        worker = self._people.arrive()
        self._screening.records[worker].invited = bool(self._people.world.team)
        return worker, test


def run_push(
    screening: Screening,
    packer: Packer,
    people: People,
    terms: MarketSettings,
    experts: Callable[[], bool],
) -> float:
    """Screen to the end, letting `experts` read when the crowd rests. Returns simulated seconds."""
    market, pacer = _Market(screening, people), Pacer(screening, packer.settings.size)
    dispatcher = Dispatcher(screening, packer, terms, price=lambda task: 1)
    offers, published, last_work, idle_ticks, stale = market.offers, 0, 0.0, 0, True
    while offers or (screening.verdicts.decision == Decision.OPEN).any() or (stale := experts()):
        for number, offer in list(offers.items()):
            for worker, votes in offer.done:
                screening.receive(worker, offer.task.questions, votes, entry=offer.task.entry)
                dispatcher.heard_from(worker)
                admitted = screening.records[worker].standing.counts
                market.applicants_in_vain = 0 if admitted else market.applicants_in_vain + 1
                last_work = market.now
            offer.done.clear()
            if not (offer.free or offer.held):
                del offers[number]
        idle_ticks = 0 if any(offer.held for offer in offers.values()) else idle_ticks + 1
        if idle_ticks > _IDLE_TICKS:
            # Nobody is left who could take these. The daemon learns it as they expire.
            screening.close([*screening.queue, *_work(offers)])
            offers.clear()
            idle_ticks, stale = 0, True
        pacer.replan_if_due(_work(offers), force=stale)
        orders = dispatcher.orders(
            [OpenTask(n, o.task, o.free, o.held) for n, o in offers.items()], money=2**40
        )
        for number in orders.withdraw:
            offers[number].free = 0
        stale = bool(orders.withdraw)
        for task in orders.publish:
            published += 1
            offers[published] = _Offer(task, task.slots)
        market.run_until(market.now + (terms.poll_seconds or _POLL_SECONDS))
    return last_work


def _work(offers: dict[int, _Offer]) -> list[int]:
    return [q for offer in offers.values() if not offer.task.entry for q in offer.task.questions]
