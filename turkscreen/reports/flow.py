"""The counts of the PRISMA flow: where every imported record has got to."""

from collections import Counter
from dataclasses import dataclass

from turkscreen.reports.wording import DECISIONS
from turkscreen.store.database import Store
from turkscreen.store.duplicates import records_by_source


@dataclass(frozen=True)
class Flow:
    """Records, by source, by ground for exclusion, and by who kept them."""

    identified: Counter[str]
    duplicates: int
    screened: int
    excluded: Counter[str]
    open: int
    sought: Counter[str]


def read_flow(store: Store, criteria: list[str]) -> Flow:
    excluded = Counter(dict.fromkeys(map(_on_criterion, criteria), 0))
    sought: Counter[str] = Counter()
    still_open = 0
    for decision, decider, reason, count in store.rows(
        "SELECT decision, decided_by, coalesce(l.reason, d.reason), count(*) "
        f"FROM {DECISIONS} GROUP BY 1, 2, 3"
    ):
        if decision is None:
            still_open += count
        elif decision == "expert":
            sought["Left to experts, not yet read"] += count
        elif decision == "include":
            sought["Kept by the crowd" if decider == "crowd" else "Kept by experts"] += count
        elif decider != "expert":
            excluded[_on_criterion(reason)] += count
        else:
            excluded[f"By experts, on {reason}" if reason in criteria else "By experts"] += count
    return Flow(
        identified=records_by_source(store),
        duplicates=store.value("SELECT count(*) FROM duplicates"),
        screened=store.value("SELECT count(*) FROM papers"),
        excluded=excluded,
        open=still_open,
        sought=sought,
    )


def _on_criterion(criterion: str) -> str:
    return f"Criterion: {criterion}"
