"""Workers, and the record that MTurk keeps of each as system qualifications."""

from dataclasses import dataclass

from turkscreen.rehearsal.sandbox import requirements
from turkscreen.rehearsal.sandbox.state import State


@dataclass(frozen=True)
class Profile:
    """Where a worker lives, and what they did for other requesters."""

    locale: str = "US-NY"
    approved: int = 5000
    rejected: int = 0
    master: bool = False


def enrol(
    state: State, worker: str, profile: Profile, number: int | None = None, tasks: int = 0
) -> None:
    """Add a worker unless they are known. Only members of the crowd have a `number`."""
    if state.row("SELECT 1 FROM workers WHERE id = ?", worker):
        return
    state.insert(
        "workers",
        id=worker,
        number=number,
        tasks_left=tasks,
        approved=profile.approved,
        rejected=profile.rejected,
    )
    _set_value(state, worker, requirements.LOCALE, profile.locale)
    for type_id in (requirements.ADULT, *(requirements.MASTERS if profile.master else ())):
        _set_value(state, worker, type_id, 1)
    add_to_record(state, worker)


def add_to_record(state: State, worker: str, approved: int = 0, rejected: int = 0) -> None:
    state.run(
        "UPDATE workers SET approved = approved + ?, rejected = rejected + ? WHERE id = ?",
        *(approved, rejected, worker),
    )
    good, total = state.rows(
        "SELECT approved, approved + rejected FROM workers WHERE id = ?", worker
    )[0]
    _set_value(state, worker, requirements.NUMBER_APPROVED, good)
    percent = 100 if total < 100 else 100 * good // total
    grant(state, worker, requirements.PERCENT_APPROVED, percent)


def grant(state: State, worker: str, type_id: str, value: int) -> None:
    _set_value(state, worker, type_id, value)
    touch(state, worker)


def _set_value(state: State, worker: str, type_id: str, value: int | str) -> None:
    state.run(
        """INSERT INTO grants VALUES (NULL, ?, ?, ?, 'Granted', ?)
        ON CONFLICT (qualification, worker) DO UPDATE
        SET value = excluded.value, status = excluded.status, granted = excluded.granted""",
        *(type_id, worker, value, state.now),
    )


def touch(state: State, worker: str) -> None:
    """Have the scheduler look at a worker again. Call it when what they may take has changed."""
    state.run(
        """UPDATE workers SET changed = ?,
            idle = tasks_left > 0 AND NOT EXISTS (SELECT 1 FROM holds WHERE worker = workers.id)
        WHERE id = ?""",
        *(state.count(), worker),
    )
