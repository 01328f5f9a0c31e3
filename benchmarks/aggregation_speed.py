"""Dawid-Skene and the correlated model on a million votes, timed beside crowd-kit."""

import statistics
import time
from collections.abc import Callable
from importlib.metadata import version
from importlib.util import find_spec

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from benchmarks.common import FIRST_SEED, table
from turkscreen.inference.correlated import correlated
from turkscreen.inference.independent import dawid_skene
from turkscreen.inference.votes import VoteTable

ITEMS, VOTES_PER_ITEM, WORKERS, ITERATIONS = 200_000, 5, 2_000, 20
PEER_SEEDS = 5  # crowd-kit takes seconds a run.

Labels = NDArray[np.bool_]


def million_votes(rng: np.random.Generator) -> tuple[VoteTable, Labels]:
    rates = expit(rng.multivariate_normal([1.0, 1.5], [[0.49, 0.29], [0.29, 0.49]], WORKERS))
    truth = rng.random(ITEMS) < 0.3
    # Strides that add up to less than a lap give each item five different workers.
    strides = rng.integers(1, WORKERS // VOTES_PER_ITEM, (ITEMS, VOTES_PER_ITEM))
    worker = (rng.integers(WORKERS, size=(ITEMS, 1)) + strides.cumsum(axis=1)).ravel() % WORKERS
    order = rng.permutation(len(worker))
    item, worker = order // VOTES_PER_ITEM, worker[order]
    right = rng.random(len(item)) < rates[worker, np.where(truth[item], 0, 1)]
    task, group = np.zeros(ITEMS, int), np.zeros(WORKERS, int)
    return VoteTable(item, worker, truth[item] == right, task, group, 0 * task, 1), truth


def _contenders(votes: VoteTable, with_peer: bool) -> dict[str, Callable[[], Labels]]:
    ours: dict[str, Callable[[], Labels]] = {
        "dawid-skene": lambda: dawid_skene(votes, ITERATIONS, tolerance=0).p > 0.5,
        "correlated": lambda: correlated(votes).p > 0.5,
    }
    if not with_peer:
        return ours
    import pandas as pd
    from crowdkit.aggregation import DawidSkene

    frame = pd.DataFrame({"task": votes.item, "worker": votes.worker, "label": votes.positive * 1})
    peer = DawidSkene(n_iter=ITERATIONS, tol=-np.inf)
    return ours | {"peer": lambda: peer.fit_predict(frame).sort_index().to_numpy() == 1}


def run(seeds: int) -> str:
    peer_seeds = min(seeds, PEER_SEEDS) if find_spec("crowdkit") else 0
    seconds: dict[str, list[float]] = {}
    right: dict[str, list[float]] = {}
    agreement: dict[str, list[float]] = {}
    for seed in range(seeds):
        votes, truth = million_votes(np.random.default_rng(FIRST_SEED + seed))
        labels = {}
        for name, label in _contenders(votes, seed < peer_seeds).items():
            start = time.perf_counter()
            labels[name] = label()
            seconds.setdefault(name, []).append(time.perf_counter() - start)
            right.setdefault(name, []).append(float(np.mean(labels[name] == truth)))
        for name in labels if "peer" in labels else ():
            agreement.setdefault(name, []).append(float(np.mean(labels[name] == labels["peer"])))

    def row(name: str, title: str, target: int | None) -> list[str]:
        speed = same = met = ""
        if peer_seeds and target:
            ratio = statistics.median(np.divide(seconds["peer"], seconds[name][:peer_seeds]))
            speed, same = f"{ratio:.1f}x", f"{statistics.mean(agreement[name]):.3%}"
            met = "yes" if ratio > target else "**no**"
        cells = [title, f"{statistics.median(seconds[name]):.3f}", speed]
        cells += [f"{target}x" if target else "", met, same, f"{statistics.mean(right[name]):.2%}"]
        return cells

    header = ["Model", "Seconds", "Speed against crowd-kit", "Target", "Met"]
    header += ["Same label as crowd-kit", "Labels right"]
    rows = [
        row("dawid-skene", f"`dawid-skene`, {ITERATIONS} iterations", 20),
        row("correlated", "`correlated`, to convergence", 1),
    ]
    peer = "crowd-kit is not installed, so the comparison was skipped."
    if peer_seeds:
        rows.append(row("peer", f"crowd-kit {version('crowd-kit')}, {ITERATIONS} iterations", None))
        peer = f"crowd-kit's Dawid-Skene runs beside ours on the first {peer_seeds}."
    method = (
        f"{ITEMS * VOTES_PER_ITEM:,} shuffled votes by {WORKERS:,} workers on {ITEMS:,} items, "
        "from integer columns in memory to labels; "
        f"median time over {seeds} seeds from {FIRST_SEED}."
    )
    return "\n\n".join(["## Aggregation speed", f"{method} {peer}", table(header, rows)]) + "\n"
