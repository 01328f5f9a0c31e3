"""A report's tables. None of them names a worker."""

from collections.abc import Iterator
from statistics import median

from turkscreen.domain import format_money
from turkscreen.reports.answers import given_answers
from turkscreen.reports.wording import DECISIONS, VERDICT, verdict
from turkscreen.reports.worker_quality import read_workers
from turkscreen.store import money
from turkscreen.store.database import Store
from turkscreen.store.replay import Replay

CLOSEST = ("paper", "title", "criterion", "p_exclude")
VOTE_LOG = ("paper", "criterion", "voter", "answer", "counted", "note", "machine", "date")
COSTS = ("item", "dollars")
_CLOSEST_SHOWN = 25


def closest_exclusions(store: Store) -> list[tuple[object, ...]]:
    """The crowd's least certain exclusions that no expert has read."""
    rows = store.rows(
        f"SELECT papers.id, title, {VERDICT} FROM {DECISIONS} WHERE decision = 'exclude' "
        "AND decided_by = 'crowd' ORDER BY p_exclude, number LIMIT ?",
        _CLOSEST_SHOWN,
    )
    return [(id_, title, *verdict(*stored)[1:3]) for id_, title, *stored in rows]


def vote_log(replay: Replay) -> Iterator[tuple[object, ...]]:
    """Groups, file names and times of day are left out, since each could identify a person."""
    numbers: dict[str, int] = {}
    for a in given_answers(replay):
        voter = f"voter-{numbers.setdefault(a.worker, len(numbers) + 1)}"
        said = a.paper, a.criterion, voter, a.answer
        yield *said, int(a.counted), a.note, int(a.machine), a.submitted.partition("T")[0]


def costs(replay: Replay) -> list[tuple[str, str]]:
    store = replay.store
    paid = dict(store.rows("SELECT kind, sum(amount) FROM ledger GROUP BY 1"))
    cents = {
        "Rewards": paid.get("reward", 0),
        "Bonuses": paid.get("bonus", 0),
        "Top-ups": paid.get("top-up", 0),
        "Platform fees": store.value("SELECT sum(fee) FROM ledger") or 0,
        "Total spent": money.spent(store),
    }
    if reserved := money.reserved(store):
        cents["Reserved, not yet paid"] = reserved
    if hourly := [w.hourly_pay for w in read_workers(replay) if w.hourly_pay is not None]:
        cents["Hourly pay, median worker"] = round(median(hourly))
        cents["Hourly pay, lowest"], cents["Hourly pay, highest"] = min(hourly), max(hourly)
    return [(item, format_money(amount)) for item, amount in cents.items()]
