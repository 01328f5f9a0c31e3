"""One version of the daemon's `Stock`, less what has been leased since it was made."""

import json
import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import replace
from random import Random

import numpy as np

from turkscreen.domain import Standing
from turkscreen.engine.desk import deal
from turkscreen.engine.gate import Record
from turkscreen.engine.packing import Packer, Queue, Task
from turkscreen.markets.protocol import Stock
from turkscreen.store.database import Store


class Shelf:
    """Not for two threads at once, apart from reading `stock`."""

    def __init__(self, site: Store) -> None:
        self.stock = stock = Stock.model_validate_json(site.get("stock"))
        self.numbers = {criterion.id: n for n, criterion in enumerate(stock.criteria)}
        self.allowance = stock.allowance
        self.made_at_change: int = site.value("SELECT coalesce(max(change), 0) FROM leases")
        taken: Counter[int] = Counter()
        for papers, criteria, entry, reward in site.rows(
            "SELECT papers, criteria, entry, reward FROM leases "
            "WHERE change > ? AND state != 'lapsed'",
            stock.after,
        ):
            taken.update(self.questions(json.loads(papers), json.loads(criteria)))
            self.allowance -= self.cost(reward, entry=entry)
        requests = []
        for question in stock.queue:
            if taken.get(question):
                taken[question] -= 1
            else:
                requests.append(question)
        self._queue = Queue(np.array(requests, np.int64), len(stock.criteria))
        self._packer = self._new_packer(Random())

    def questions(self, papers: Sequence[int], criteria: Sequence[str]) -> list[int]:
        """A lease's questions, less any on a criterion that has since been removed."""
        width, numbers = len(self.numbers), self.numbers
        return [
            p * width + numbers[c] for p, c in zip(papers, criteria, strict=True) if c in numbers
        ]

    def cost(self, reward: int, *, entry: bool) -> int:
        return reward + (0 if entry else self.stock.terms.bonus_cents)

    def take(self, record: Record, seed: str, lapsed: Sequence[int]) -> tuple[Task, int] | None:
        """This person's next task and its reward, if there is one that the allowance covers.

        Args:
            seed: draws their entry test, so that a restart or a lapse does not change it.
            lapsed: the questions of the task that they last let lapse.
        """
        if self.stock.state != "open" or not self._queue:
            return None
        if record.standing == Standing.NEW:
            task = self._entry_step(record, seed)
        else:
            task = self._again(lapsed, record.seen) or self._work(record)
        if task is None:
            return None
        in_parts = task.entry and self.stock.sparing and not record.invited
        reward = self._reward(len(task.questions), in_parts=in_parts)
        if (cost := self.cost(reward, entry=task.entry)) > max(self.allowance, 0):
            return None
        self.allowance -= cost
        return task, reward

    def _reward(self, answers: int, *, in_parts: bool = False) -> int:
        terms = self.stock.terms
        if terms.kind == "prolific":  # it pays for a visit, not for a task
            return 0
        if in_parts:
            return math.ceil(100 * terms.reward_per_answer * answers)
        return terms.reward(answers)

    def _affordable_size(self) -> int:
        return bisect_right(
            range(1, self.stock.tasks.size + 1),
            max(self.allowance, 0),
            key=lambda size: self.cost(self._reward(size), entry=False),
        )

    def _work(self, record: Record) -> Task | None:
        tasks, size = self.stock.tasks, self._affordable_size()
        if size <= self._packer.gold_due(record):
            return None
        self._packer.settings = tasks.model_copy(update={"size": size})
        return deal(self._queue, self._packer, record, self.stock.entry_length)

    def _again(self, questions: Sequence[int], seen: Set[int]) -> Task | None:
        """The same page if it is still wanted: the same work with other gold would betray both."""
        work = {question for question in questions if question not in self.stock.gold}
        if not work or not seen.isdisjoint(questions) or len(questions) > self._affordable_size():
            return None
        if not work <= set(self._queue):
            return None
        for question in work:
            self._queue.remove([question])
        return Task(tuple(questions))

    def _entry_step(self, record: Record, seed: str) -> Task | None:
        stock = self.stock
        length, unfair = stock.entry_length, stock.unfair_tests
        drawn = self._new_packer(Random(seed)).entry_test(length, unfair)
        left = [question for question in drawn if question not in record.seen]
        if not left or len(drawn) - len(left) > len(record.entry_checks):
            # The gold or their link has changed.
            left = self._new_packer(Random(seed), record.seen).entry_test(length, unfair)
        plan = left[: max(1, length - len(record.entry_checks))]
        if not plan:
            return None
        return deal(self._queue, self._packer, replace(record, entry_plan=plan), length, unfair)

    def _new_packer(self, rng: Random, skip: Set[int] = frozenset()) -> Packer:
        stock, width = self.stock, len(self.numbers)
        tests = {question: stock.gold[question] for question in stock.tests if question not in skip}
        shown = {question // width for question in stock.examples}
        return Packer(stock.tasks, tests, width, rng, shown, sparing=stock.sparing)
