"""What the benchmark sections share: seeds, paths, worker processes and Markdown tables."""

import multiprocessing
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

FIRST_SEED = 1000
"""Lower seeds are for tuning, and are never reported."""
ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
WORLDS = ROOT / "benchmarks" / "worlds"
RECORDINGS = ROOT.parent / "shared" / "data" / "reviews"

T = TypeVar("T")
_map: ContextVar[Callable[..., Iterator[Any]]] = ContextVar("map", default=map)


@contextmanager
def processes(count: int) -> Iterator[None]:
    """Spread `over_seeds` across processes. Enter before NumPy loads, to give each one thread."""
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(count, multiprocessing.get_context("spawn")) as pool:
        token = _map.set(pool.map if count > 1 else map)
        try:
            yield
        finally:
            _map.reset(token)


def over_seeds(work: Callable[[int], T], seeds: int) -> list[T]:
    """`work(seed)` for each reporting seed, in order. `work` and its result must pickle."""
    return list(_map.get()(work, range(FIRST_SEED, FIRST_SEED + seeds)))


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
