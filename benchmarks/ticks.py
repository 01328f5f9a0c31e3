"""Single ticks of the daemon on a large review."""

import cProfile
import multiprocessing
import pstats
import resource
import sys
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks.cases import met
from benchmarks.common import FIRST_SEED, table
from benchmarks.reviews import CRITERIA, WORLD, make_review
from turkscreen.api.running import open_daemon
from turkscreen.daemon.tick import Daemon
from turkscreen.domain import Answer
from turkscreen.store import tasks

PAPERS, WORKERS, TASK, ACCURACY = 100_000, 2000, 20, 0.85
VOTED_CRITERIA, VOTES_A_QUESTION = (2, 3), 2
BASELINE = 60
"""Papers with votes on every criterion. Until the baseline is in, nothing is decided."""
NEW_SUBMISSIONS, REPEATS = 5, 5
TARGET_SECONDS, TARGET_IDLE_SECONDS, TARGET_GB = 2, 0.05, 1
_PROFILED_FUNCTIONS = 12


class Timing(NamedTuple):
    name: str
    seconds: float
    target: float
    profile: str


def _start(folder: Path) -> AbstractContextManager[Daemon]:
    return open_daemon(folder, lambda _: False, threading.Event())


def _submit(
    daemon: Daemon, worker: int, papers: list[int], criterion: int, outs: Iterable[bool]
) -> None:
    """Store a task and its submission. One on gold papers is an entry test."""
    store = daemon.store
    tasks.plan_task(
        store,
        origin=daemon._origin,
        entry=papers[0] >= PAPERS,
        slots=1,
        price=tasks.Price(0, 0, 0, 0),
        lifetime_hours=1,
        lists=(papers, [CRITERIA[criterion]] * len(papers), [], []),
    )
    task = store.value("SELECT max(id) FROM tasks")
    tasks.add_submission(
        store,
        task,
        market=daemon.settings.marketplace.address,
        worker=f"AMADEUP{worker}",
        remote_id=str(task),
        times=(None, None),
        answers=[Answer.NO if out else Answer.YES for out in outs],
        raw="",
    )
    tasks.update_task(store, task, state="closed", free=0)
    store.execute("UPDATE submissions SET reward = 'paid', bonus = 'none' WHERE task = ?", task)


def _build(folder: Path) -> float:
    """Returns the seconds of the tick that meets all the votes at once."""
    make_review(folder, PAPERS, FIRST_SEED, '[marketplace]\ncrowd = "none"\n')
    rng, gold = np.random.default_rng(FIRST_SEED), list(range(PAPERS + 2, PAPERS + 8))
    with _start(folder) as daemon:
        order = daemon.store.rows(
            "SELECT number FROM papers WHERE number < ? ORDER BY lottery", PAPERS
        )
        baseline, rest = np.split(np.ravel(order), [BASELINE])
        strategy = daemon.settings.strategy
        with daemon.store.transaction():
            for worker in range(WORKERS):
                _submit(daemon, worker, gold, worker % len(CRITERIA), (p % 2 == 1 for p in gold))
            for criterion in range(len(CRITERIA)):
                applies = rng.random(PAPERS) < WORLD.power[criterion]
                batches = [(papers, strategy.votes) for papers in baseline.reshape(-1, TASK)]
                if criterion in VOTED_CRITERIA:
                    batches += [(papers, VOTES_A_QUESTION) for papers in rest.reshape(-1, TASK)]
                for papers, votes in batches:
                    for worker in rng.choice(WORKERS, votes, replace=False):
                        outs = applies[papers] ^ (rng.random(TASK) > ACCURACY)
                        _submit(daemon, worker, papers.tolist(), criterion, outs)
        return _seconds(daemon.tick)


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _profile(daemon: Daemon) -> str:
    """The shares of one more tick that turkscreen's slowest functions take, callees included."""
    with cProfile.Profile() as profile:
        daemon.tick()
    rows = sorted(
        (
            (cumulative, f"{Path(file).stem}.{name}")
            for (file, _, name), (*_, cumulative, _) in pstats.Stats(profile).stats.items()
            if "turkscreen" in Path(file).parts and Path(file).stem not in ("tick", "errands")
        ),
        reverse=True,
    )
    total = pstats.Stats(profile).total_tt
    return ", ".join(f"`{name}` {s / total:.0%}" for s, name in rows[:_PROFILED_FUNCTIONS])


def _measure(folder: Path) -> tuple[list[Timing], float, int]:
    """The timings, the process's peak memory in GB, and the papers still open."""
    rng = np.random.default_rng(FIRST_SEED)

    def news() -> None:
        for worker in rng.choice(WORKERS, NEW_SUBMISSIONS):
            papers = rng.choice(PAPERS, TASK, replace=False).tolist()
            _submit(daemon, worker, papers, 0, rng.random(TASK) < WORLD.power[0])

    def timing(name: str, target: float, before: Callable[[], None]) -> Timing:
        times = []
        for _ in range(REPEATS):
            before()
            times.append(_seconds(daemon.tick))
        before()
        return Timing(name, float(np.median(times)), target, _profile(daemon))

    with _start(folder) as daemon:
        first = _seconds(daemon.tick)
        timings = [
            timing(f"Tick with {NEW_SUBMISSIONS} new submissions", TARGET_SECONDS, news),
            timing("Idle tick", TARGET_IDLE_SECONDS, lambda: None),
        ]
        if not tasks.live_tasks(daemon.store):
            raise RuntimeError("The daemon published nothing, so these ticks are not typical.")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        decided = daemon.store.value("SELECT count(*) FROM decisions WHERE paper < ?", PAPERS)
    with _start(folder) as daemon:
        restart = Timing("First tick after a start", first, TARGET_SECONDS, _profile(daemon))
    gigabytes = peak * (1 if sys.platform == "darwin" else 1024) / 1e9
    return [restart, *timings], gigabytes, PAPERS - decided


def report() -> list[str]:
    # A process each, so that building the review does not count towards the daemon's memory.
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with TemporaryDirectory() as folder, pool:
        catching_up = pool.submit(_build, Path(folder)).result()
        timings, gigabytes, still_open = pool.submit(_measure, Path(folder)).result()
    rows = [
        [t.name, f"{t.target} s", f"{t.seconds:.3f} s", met(t.seconds <= t.target)] for t in timings
    ]
    rows.append(
        ["Peak memory", f"{TARGET_GB} GB", f"{gigabytes:.2f} GB", met(gigabytes <= TARGET_GB)]
    )
    return [
        "### One tick on a large review",
        f"`adaptive` with default settings, {PAPERS:,} papers with text, {len(CRITERIA)} criteria, "
        f"and just over {PAPERS * len(VOTED_CRITERIA) * VOTES_A_QUESTION:,} votes by {WORKERS:,} "
        "workers. "
        f"{still_open:,} papers are still open. Submissions are written straight into `review.db` "
        "as paid, so fetching and paying them is not timed. The daemon publishes and polls its own "
        "tasks on the sandbox, which shares its process. The text features are already on disk. "
        f"The first tick is timed once, and the others are medians of {REPEATS}.",
        table(["Measure", "Target", "Result", "Met"], rows),
        f"Meeting all those votes at once, with nothing yet decided, took {catching_up:.1f} s.",
        *(
            f"Profile of the {t.name.lower()}, callees included: {t.profile}."
            for t in timings
            if t.seconds > t.target
        ),
    ]
