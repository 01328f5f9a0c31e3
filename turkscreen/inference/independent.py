"""The models that judge each worker on each criterion by those votes alone."""

from collections.abc import Callable
from typing import Any

import numpy as np

from turkscreen.inference.em import ITERATIONS, TOLERANCE, Chances, Evidence, run_em
from turkscreen.inference.votes import INTERVAL_Z, Aggregate, Floats, VoteTable

# Imagined (right, wrong) answers that every rate starts from.
_NEARLY_NONE = (0.03, 0.01)  # Keeps logarithms finite, and an unchecked worker above chance.
_BETA_4_2_MODE = (3.0, 1.0)


def majority(table: VoteTable) -> Aggregate:
    """`p` is the share of positive votes, and workers are scored against those shares."""
    evidence = Evidence(table)
    p = evidence.shares()
    return evidence.result(p, *_rates(*evidence.counts(p), _NEARLY_NONE))


def dawid_skene(
    table: VoteTable, iterations: int = ITERATIONS, tolerance: float = TOLERANCE
) -> Aggregate:
    """A confusion matrix for each worker, by maximum likelihood.

    The screening paper calls this EM.
    """
    evidence = Evidence(table)
    limits = {"iterations": iterations, "tolerance": tolerance}
    return _fit(evidence, evidence.counts, _NEARLY_NONE, imagined_items=0.001, **limits)


def two_coin(table: VoteTable) -> Aggregate:
    """A sensitivity and a specificity for each worker, at their mode under Beta(4, 2) priors.

    The correlated model's Two Coin baseline, without item features and with priors of our own
    choice. With two classes, the priors are all that sets it apart from Dawid-Skene.
    """
    evidence = Evidence(table)
    return _fit(evidence, evidence.counts, _BETA_4_2_MODE)


def truthfinder(table: VoteTable) -> Aggregate:
    """One accuracy A for each worker: a vote weighs ln(A / (1 - A)), and both answers start even.

    A is the mean probability of the answers that the worker gave. The screening paper's
    "TruthFinder" refers to this method, known as Accu; here it has one false value and no copying.
    It is not the TruthFinder that sums -ln(1 - A) under a dampening factor.
    """
    evidence = Evidence(table)

    def counts(p: Floats) -> tuple[Floats, Floats]:
        right, trials = (c + np.roll(c, table.tasks, axis=1) for c in evidence.counts(p))
        return right, trials

    return _fit(evidence, counts, _NEARLY_NONE, imagined_items=np.inf)


def _fit(
    evidence: Evidence,
    counts: Callable[[Floats], tuple[Floats, Floats]],
    prior: tuple[float, float],
    **options: Any,
) -> Aggregate:
    def learn(p: Floats) -> Chances:
        rate = _rate(*counts(p), prior)
        return Chances(np.log(rate), np.log1p(-rate))

    p = run_em(evidence, learn, **options)
    return evidence.result(p, *_rates(*counts(p), prior))


def _rate(right: Floats, trials: Floats, prior: tuple[float, float]) -> Floats:
    return (right + prior[0]) / (trials + sum(prior))


def _rates(right: Floats, trials: Floats, prior: tuple[float, float]) -> tuple[Floats, Floats]:
    """Rates with Wilson's intervals, which take the expected counts as observed."""
    rate, slack = _rate(right, trials, prior), INTERVAL_Z**2 / (trials + sum(prior))
    centre, reach = rate + slack / 2, np.sqrt(slack * rate * (1 - rate) + slack**2 / 4)
    return rate, np.stack([centre - reach, centre + reach]) / (1 + slack)
