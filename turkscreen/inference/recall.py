"""Recall from a random sample of the excluded papers.

The only chance involved is the draw, so nothing is assumed about how the crowd errs. This uses
`math` and not SciPy, because `status` calls it and must start quickly.
"""

from bisect import bisect_left
from math import exp, fsum, lgamma

CONFIDENCE = 0.95
_ROUNDING = 1e-8
"""A tail that is 5% but for rounding counts against us."""


def most_relevant(frozen: int, sample: int, found: int) -> int:
    """The exact upper bound on the relevant papers among `frozen`, those `found` included.

    It is the largest number under which finding so few has a hypergeometric chance of 5% or more.
    """

    def is_implausible(relevant: int) -> bool:
        samples = _log_choose(frozen, sample)
        tail = fsum(
            exp(_log_choose(relevant, k) + _log_choose(frozen - relevant, sample - k) - samples)
            for k in range(max(0, sample - frozen + relevant), found + 1)
        )
        return tail < 1 - CONFIDENCE - _ROUNDING

    possible = range(found, frozen - sample + found + 1)
    return possible[bisect_left(possible, True, key=is_implausible) - 1]


def recall_bound(confirmed: int, frozen: int, sample: int, found: int) -> float:
    """The lower bound on recall, with `confirmed` relevant papers outside the frozen set."""
    kept = confirmed + found
    return kept / (confirmed + most_relevant(frozen, sample, found)) if kept else 0.0


def sample_needed(confirmed: int, frozen: int, found: int, target: float) -> int | None:
    """The smallest sample whose bound reaches `target` if it holds `found` relevant papers."""
    sizes = range(max(found, 1), frozen + 1)
    place = bisect_left(sizes, target, key=lambda n: recall_bound(confirmed, frozen, n, found))
    return sizes[place] if place < len(sizes) else None


def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
