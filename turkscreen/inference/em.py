"""The EM loop that the models share. They differ in how they learn workers from counts."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import coo_array
from scipy.special import expit, logit

from turkscreen.inference.votes import Aggregate, Floats, VoteTable

ITERATIONS = 200
TOLERANCE = 1e-4
_LONE_PER_CHECKED = 10

Learner = Callable[[Floats, Floats], tuple[Floats, Floats]]
"""From expected (right answers, trials) to the log-chances of a (right, wrong) answer.

All four are (workers, 2 * tasks).
"""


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

    def missing_information(self, p: Floats, rate: Floats) -> Floats:
        """What doubt about the items takes from the information on each logit rate (Louis 1982)."""
        no, yes = self._sum_by_vote(p * (1 - p))
        return np.asarray(np.hstack([yes, no]) * (1 - rate) ** 2 + np.hstack([no, yes]) * rate**2)

    def prevalence(self, p: Floats) -> Floats:
        return _smoothed(self._per_task(p * self._sample), self._sample_size)

    def posterior(self, prevalence: Floats, log_right: Floats, log_wrong: Floats) -> Floats:
        """(items,) probability of being positive, if workers err independently."""
        tasks = self.table.tasks
        no = log_wrong[:, :tasks] - log_right[:, tasks:]
        yes = log_right[:, :tasks] - log_wrong[:, tasks:]
        log_odds = self._by_item @ np.concatenate([no, yes]).ravel()
        return self._anchored(expit(log_odds + logit(prevalence)[self.table.task]))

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

    def _sum_by_vote(self, values: Floats) -> Floats:
        return np.reshape(self._by_cell @ (values * self._say), self._shape)


def run_em(
    evidence: Evidence,
    learn: Learner,
    *,
    even_prior: bool = False,
    iterations: int = ITERATIONS,
    tolerance: float = TOLERANCE,
) -> Floats:
    """(items,) probabilities, once they and the rates move by less than `tolerance` (RMS).

    Starting from the vote shares picks the solution in which most workers are better than chance.
    """
    p, rate = evidence.shares(), np.zeros(1)
    for _ in range(iterations):
        log_right, log_wrong = learn(*evidence.counts(p))
        prevalence = np.full(evidence.table.tasks, 0.5) if even_prior else evidence.prevalence(p)
        new_p, new_rate = evidence.posterior(prevalence, log_right, log_wrong), np.exp(log_right)
        settled = _rms(new_p - p) < tolerance and _rms(new_rate - rate) < tolerance
        p, rate = new_p, new_rate
        if settled:
            break
    return p


def _smoothed(positives: Floats, items: Floats) -> Floats:
    return (positives + 1) / (items + 2)


def _rms(change: Floats) -> float:
    return float(np.sqrt(np.square(change).sum() / max(change.size, 1)))
