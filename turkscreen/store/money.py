"""What is spent, reserved and owed."""

import time
from typing import Literal, NamedTuple

from turkscreen.store.database import Store

Kind = Literal["reward", "bonus"]

# A live study can fill every place, and top each up. A closed one owes only those who came late.
_RESERVED_FOR_PLACES = """
WITH counted AS (
    SELECT s.*, total(p.state = 'paid') AS paid, total(p.state IN ('paid', 'due')) AS finished
    FROM studies s LEFT JOIN places p ON study = s.id GROUP BY s.id
)
SELECT total(iif(state = 'closed', finished * (reward + fee),
        max(places, finished) * (reward + fee + margin)) - paid * (reward + fee))
    + (SELECT total(top_up + top_up_fee) FROM places
        WHERE top_up_state IN ('due', 'refused', 'sent', 'unknown'))
FROM counted
"""


class Debt(NamedTuple):
    submission: int
    remote_id: str
    worker: str
    kind: Kind
    state: str
    amount: int


def spent(store: Store) -> int:
    return int(store.value("SELECT coalesce(sum(amount + fee), 0) FROM ledger"))


def reserved(store: Store) -> int:
    """The most that live tasks, places and unsettled work can still cost, unknowns included."""
    return int(store.value(_RESERVED_FOR_PLACES)) + int(
        store.value(
            "SELECT (SELECT total(max(slots - submitted, 0) * (reward + reward_fee + bonus + "
            "bonus_fee)) FROM tasks WHERE state IN ('planned', 'open', 'lost')) "
            "+ (SELECT total(t.reward + reward_fee) FROM submissions s JOIN tasks t "
            "ON t.id = task WHERE s.reward IN ('new', 'due', 'rejecting', 'unknown')) "
            "+ (SELECT total(t.bonus + bonus_fee) FROM submissions s JOIN tasks t "
            "ON t.id = task WHERE s.bonus IN ('new', 'due', 'unknown'))"
        )
    )


def committed(store: Store) -> int:
    with store.transaction(write=False):
        return spent(store) + reserved(store)


def debts(store: Store, *, unknown: bool = False) -> list[Debt]:
    """Payments and rejections that are decided and not yet confirmed by the market."""
    source = "submissions s JOIN tasks t ON t.id = task JOIN workers w ON w.id = worker"
    rows = store.rows(
        f"SELECT s.id, s.remote_id, name, 'reward', s.reward, t.reward FROM {source} "
        "WHERE s.reward IN ('due', 'rejecting', ?1) UNION ALL "
        f"SELECT s.id, s.remote_id, name, 'bonus', s.bonus, t.bonus FROM {source} "
        "WHERE s.bonus IN ('due', ?1)",
        "unknown" if unknown else "due",
    )
    return [Debt(*row) for row in rows]


def count_unsettled(store: Store) -> int:
    """Payments still to make, and studies in which more can be earned."""
    return int(
        store.value(
            "SELECT (SELECT count(*) FROM submissions "
            "WHERE reward IN ('new', 'due', 'rejecting') OR bonus IN ('new', 'due')) + "
            "(SELECT count(*) FROM places WHERE state = 'due' OR top_up_state IN ('due', 'sent')) "
            "+ (SELECT count(*) FROM studies WHERE state != 'closed')"
        )
    )


def count_unknown(store: Store) -> int:
    """Payments and tasks that vanished from the market before we learnt their outcome."""
    return int(
        store.value(
            "SELECT (SELECT count(*) FROM tasks WHERE state = 'lost') + "
            "(SELECT count(*) FROM submissions WHERE reward = 'unknown' OR bonus = 'unknown') + "
            "(SELECT count(*) FROM places WHERE top_up_state = 'unknown')"
        )
    )


def wrongly_rejected(store: Store) -> list[tuple[int, int]]:
    """(submission, cost) of work rejected from workers who have since been readmitted."""
    return store.rows(
        "SELECT s.id, t.reward + reward_fee FROM submissions s JOIN tasks t ON t.id = task "
        "JOIN workers w ON w.id = worker "
        "WHERE s.reward = 'rejected' AND standing IN ('admitted', 'trusted', 'released')"
    )


def judge_payment(store: Store, submission: int, *, rejecting: bool, bonus: bool) -> None:
    """Commit what a new submission is owed, before any of it is paid."""
    store.execute(
        "UPDATE submissions SET reward = ?, bonus = iif(? AND "
        "(SELECT bonus FROM tasks WHERE id = task), 'due', 'none') WHERE id = ? AND reward = 'new'",
        "rejecting" if rejecting else "due",
        bonus,
        submission,
    )


def set_payment(store: Store, submission: int, kind: Kind, state: str) -> None:
    """Move a payment to `state`, writing the ledger if that is "paid"."""
    with store.transaction():
        store.execute(f"UPDATE submissions SET {kind} = ? WHERE id = ?", state, submission)
        if state == "paid":
            store.execute(
                "INSERT INTO ledger (at, origin, submission, kind, amount, fee) "
                f"SELECT ?, s.origin, s.id, ?, t.{kind}, {kind}_fee "
                "FROM submissions s JOIN tasks t ON t.id = task WHERE s.id = ? "
                f"AND t.{kind} > 0",
                time.time(),
                kind,
                submission,
            )
