"""How a lead and a daemon in different processes tell each other things."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path

from filelock import FileLock, Timeout

from turkscreen.domain import Handover
from turkscreen.errors import TurkscreenError
from turkscreen.store.database import Store

PAUSED = "The review is paused. `turkscreen resume` lets it publish again."


class Mode(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    STOPPING = "stopping"
    FINISHING = "finishing"


class AlreadyRunning(TurkscreenError):
    pass


def mode(store: Store) -> Mode:
    return Mode(store.get("mode", Mode.RUNNING))


def set_mode(store: Store, new: Mode) -> None:
    store.put("mode", new)


def hand_over(store: Store, papers: Iterable[int], why: Handover) -> None:
    with store.transaction():
        store.execute_many(
            "INSERT INTO holds (paper, handover) VALUES (?, ?) "
            "ON CONFLICT DO UPDATE SET handover = excluded.handover",
            ((paper, int(why)) for paper in papers),
        )
        store.revise()


def beat(
    store: Store,
    interval: float,
    *,
    problems: Sequence[str] = (),
    outage: bool = False,
    needs: str = "",
) -> None:
    """Say that the daemon is alive, what is holding it up, and what it needs from the lead."""
    trouble = {"problems": problems, "outage": outage, "needs": needs}
    store.put("pulse", {"at": time.time(), "interval": interval, **trouble})


def _lock(store_path: Path) -> FileLock:
    return FileLock(store_path.with_name("daemon.lock"), thread_local=False)


@contextmanager
def daemon_lock(store_path: Path) -> Iterator[None]:
    """Be the review's one daemon. The system frees the lock if the process dies."""
    lock = _lock(store_path)
    try:
        lock.acquire(timeout=1)  # long enough for `is_running` to let go
    except Timeout:
        raise AlreadyRunning(
            f"A daemon is already running for {store_path.parent}. Watch it with "
            "`turkscreen status`, or end it with `turkscreen stop`."
        ) from None
    try:
        yield
    finally:
        lock.release()


def is_running(store_path: Path) -> bool:
    try:
        with _lock(store_path).acquire(timeout=0.02, poll_interval=0.01):
            return False
    except Timeout:
        return True
