"""Choosing work on a pull market, where the worker is known before the page is made."""

from turkscreen.domain import Standing
from turkscreen.engine.gate import Record
from turkscreen.engine.packing import Packer, Queue, Task


def deal(queue: Queue, packer: Packer, record: Record, tests: int) -> Task | None:
    """This worker's next task, taken off the queue: their entry test, or questions new to them."""
    if record.standing == Standing.NEW:
        return Task(tuple(packer.entry_test(tests)), entry=True)
    work = queue.peek(packer.settings.size - packer.gold_due(record), record.seen)
    if not work:
        return None
    queue.remove(work)
    return Task(tuple(packer.with_gold(work, record)))
