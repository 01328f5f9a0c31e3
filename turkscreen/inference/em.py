"""The EM loop that the models share. They differ in how they learn workers from counts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.special import expit, logit

from turkscreen.inference.votes import Aggregate, Floats, VoteTable

ITERATIONS = 200
TOLERANCE = 3e-4
_LONE_PER_CHECKED = 10
_MOST_ECHO = 3.0  # From 4 up, the correction for a vote's own echo would make EM oscillate.
_TIE = 1e-7  # EM would grow a rounding error into a verdict.


class Chances(NamedTuple):
    """What a model believes of the workers. Each array is (workers, 2 * tasks)."""

    log_right: Floats
    log_wrong: Floats
    variance: Floats | None = None
    """Of each logit rate, if the log-chances are expectations over a posterior."""


Learner = Callable[[Floats], Chances]
"""Learns the workers from each item's probability of being positive."""


class Evidence:
    """A table as a sparse matrix, so that each half of an EM step is one product with it."""

    def __init__(self, table: VoteTable) -> None:
        self.table = table
        items, workers = len(table.task), len(table.group)
        self._shape = (2, workers, table.tasks)  # negative votes, then positive
        cell = (table.positive * workers + table.worker) * table.tasks + table.task[table.item]
        self._by_item = coo_array(
            (np.ones(len(cell)), (table.item, cell)), shape=(items, 2 * workers * table.tasks)
        )
        self._by_cell = self._by_item.T
        self._gold = np.flatnonzero(table.gold)
        self._votes = np.bincount(table.item, minlength=items)
        self._unknown = (self._votes > 0) & (table.gold == 0)

        # A lone vote cannot tell an error from a rare answer. With little to check such votes
        # against, EM would put every rare answer down to error, so their say in it is capped.
        lone = self._unknown & (self._votes == 1)
        checked = self._per_task((self._votes > 0) & ~lone)
        say = np.minimum(1, _LONE_PER_CHECKED * checked / np.maximum(self._per_task(lone), 1))
        self._say = np.where(lone, say[table.task], 1.0)
        self._totals = self._sum_by_vote(np.ones(items))
        # Gold is chosen to be balanced, so it says nothing about prevalence.
        self._sample = self._say * self._unknown
        self._sample_size = self._per_task(self._sample)

    def shares(self) -> Floats:
        """(items,) the share of positive votes."""
        positives = np.bincount(self.table.item, self.table.positive, len(self._votes))
        return self._anchored(positives / np.maximum(self._votes, 1))

    def counts(self, p: Floats) -> tuple[Floats, Floats]:
        """Expected right answers and trials, each (workers, 2 * tasks)."""
        on_positive = self._sum_by_vote(p)
        on_negative = np.maximum(self._totals - on_positive, 0)
        return (
            np.hstack([on_positive[1], on_negative[0]]),
            np.hstack([on_positive.sum(axis=0), on_negative.sum(axis=0)]),
        )

    def doubt(self, p: Floats) -> tuple[Floats, Floats]:
        """The variances of the counts of right and of wrong answers."""
        no, yes = self._sum_by_vote(p * (1 - p))
        return np.hstack([yes, no]), np.hstack([no, yes])

    def prevalence(self, p: Floats, imagined: float) -> Floats:
        return _smoothed(self._per_task(p * self._sample), self._sample_size, imagined)

    def posterior(self, p: Floats, prevalence: Floats, chances: Chances) -> Floats:
        """(items,) the next `p`, given the chances learnt from it, if workers err independently."""
        tasks, (log_right, log_wrong, variance) = self.table.tasks, chances
        no = log_wrong[:, :tasks] - log_right[:, tasks:]
        yes = log_right[:, :tasks] - log_wrong[:, tasks:]
        log_odds = logit(prevalence)[self.table.task] + self._sum_by_item(no, yes)
        if variance is not None:
            # Mean field lets a vote vouch for its own worker, and so starves a rare class. To
            # second order, this judges each vote by the worker's other votes alone.
            rate = expit(log_right - log_wrong)
            right, wrong = variance * (1 - rate) ** 2, variance * rate**2
            no, yes = wrong[:, :tasks] + right[:, tasks:], right[:, :tasks] + wrong[:, tasks:]
            log_odds += (0.5 - p) * self._say * np.minimum(self._sum_by_item(no, yes), _MOST_ECHO)
        log_odds[np.abs(log_odds) < _TIE] = 0
        return self._anchored(expit(log_odds))

    def result(self, p: Floats, rate: Floats, interval: Floats) -> Aggregate:
        """`rate` is (workers, 2 * tasks), and `interval` is (2, workers, 2 * tasks)."""
        prevalence = _smoothed(self._per_task(p * self._unknown), self._per_task(self._unknown))
        p = self._anchored(np.where(self._unknown, p, prevalence[self.table.task]))
        return Aggregate(p, prevalence, *np.split(rate, 2, axis=1), *np.split(interval, 2, axis=2))

    def _anchored(self, p: Floats) -> Floats:
        p[self._gold] = self.table.gold[self._gold] > 0
        return p

    def _per_task(self, values: np.ndarray) -> Floats:
        return np.bincount(self.table.task, values, self.table.tasks).astype(float)

    def _sum_by_item(self, no: Floats, yes: Floats) -> Floats:
        return np.asarray(self._by_item @ np.concatenate([no, yes]).ravel())

    def _sum_by_vote(self, values: Floats) -> Floats:
        return np.reshape(self._by_cell @ (values * self._say), self._shape)


def run_em(
    evidence: Evidence,
    learn: Learner,
    *,
    imagined_items: float = 1.0,
    iterations: int = ITERATIONS,
    tolerance: float = TOLERANCE,
) -> Floats:
    """(items,) probabilities, once they and the rates move by less than `tolerance` (RMS).

    Starting from the vote shares picks the solution in which most workers are better than chance.
    The prevalence counts `imagined_items` more of each class; infinitely many hold it at a half.
    """
    p, rate = evidence.shares(), np.zeros(1)
    for _ in range(iterations):
        chances = learn(p)
        prevalence = evidence.prevalence(p, imagined_items)
        new_p, new_rate = evidence.posterior(p, prevalence, chances), np.exp(chances.log_right)
        settled = _rms(new_p - p) < tolerance and _rms(new_rate - rate) < tolerance
        p, rate = new_p, new_rate
        if settled:
            break
    return p


def _smoothed(positives: Floats, items: Floats, imagined: float = 1.0) -> Floats:
    return (positives / imagined + 1) / (items / imagined + 2)


def _rms(change: Floats) -> float:
    return float(np.sqrt(np.square(change).sum() / max(change.size, 1)))
