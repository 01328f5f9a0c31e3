"""Choosing work on a pull market, where the worker is known before the page is made."""

from collections.abc import Collection

from turkscreen.domain import Standing
from turkscreen.engine.gate import Record
from turkscreen.engine.packing import Packer, Queue, Task


def deal(
    queue: Queue, packer: Packer, record: Record, tests: int, unfair: Collection[int] = ()
) -> Task | None:
    """This worker's next task, taken off the queue: their entry test, or questions new to them."""
    if record.standing == Standing.NEW:
        return _entry_step(packer, record, tests, unfair)
    work = queue.peek(packer.settings.size - packer.gold_due(record), record.seen)
    if not work:
        return None
    queue.remove(work)
    return Task(tuple(packer.with_gold(work, record)))


def _entry_step(packer: Packer, record: Record, tests: int, unfair: Collection[int]) -> Task:
    """The whole test or, where gold is spared, its next question: a wrong answer ends it."""
    if not record.entry_plan:
        record.entry_plan = packer.entry_test(tests, unfair)
    left = [question for question in record.entry_plan if question not in record.seen]
    if packer.sparing and not record.invited and len(left) > 1:
        return Task((left[0],), entry=True, more_tests=True)
    return Task(tuple(left), entry=True)
