"""The two halves of the correlated worker model, on expected counts from any E-step.

A worker's skill is a vector of logit sensitivities, then logit specificities, one of each for
every task: `rates = 2 * tasks` in all. It is drawn from the normal population of their group.

    populations, skills = prior_populations(groups, tasks), None
    while ...:
        skills = update_skills(right, trials, group, populations, skills)
        populations = update_populations(skills, group, populations)
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from turkscreen.inference.votes import INTERVAL_Z, Floats, Ints

# Where one class never occurs, EM would invent it, along with workers who cannot recognise it.
_LEAST_MEAN = 0.0
_IMAGINED_WORKERS = 12  # and one for each rate, since a larger covariance takes more to learn

_NEWTON_STEPS = 100
_LONGEST_STEP = 1.0  # Newton overshoots where the logistic curve is flat.
_LAST_STEP = 0.1  # The error left after a step is about its square.
_LEAST_INFORMATION = 0.1  # Away from convergence, doubt can seem to take more than there is.

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(9)


class Scatter(NamedTuple):
    """How logit rates vary: their standard deviation, and how they go together."""

    sd: float
    across_classes: float
    across_tasks: float


class Hyperprior(NamedTuple):
    """The usual (sensitivity, specificity) as logits, and how groups and their workers vary."""

    mean: tuple[float, float]
    groups: Scatter
    workers: Scatter


ANY_CROWD = Hyperprior((1.1, 1.1), Scatter(0.8, 0.4, 0.5), Scatter(0.8, 0.4, 0.5))
"""A group is about 75% right, give or take a lot, and its members differ."""


@dataclass(frozen=True)
class Populations:
    mean: Floats
    """(groups, rates)"""
    covariance: Floats
    """(groups, rates, rates)"""
    prior: Hyperprior = ANY_CROWD

    @cached_property
    def precision(self) -> Floats:
        return np.asarray(np.linalg.inv(self.covariance))


@dataclass(frozen=True)
class Skills:
    """A normal approximation to each worker's posterior."""

    mode: Floats
    """(workers, rates)"""
    mean: Floats
    """(workers, rates) the mode, corrected for the posterior's skew."""
    covariance: Floats
    """(workers, rates, rates)"""
    given_counts: Floats
    """The covariance if the expected counts had been observed."""

    @property
    def variance(self) -> Floats:
        return np.diagonal(self.covariance, axis1=1, axis2=2)

    def log_chances(self) -> tuple[Floats, Floats]:
        """Expected log-chances of a right and of a wrong answer, to second order."""
        rate = expit(self.mean)
        log_right = log_expit(self.mean) - self.variance * rate * (1 - rate) / 2
        return log_right, log_right - self.mean

    def rates(self) -> Floats:
        """(workers, rates) posterior mean chance of a right answer."""
        logits = self.mean[..., None] + np.sqrt(self.variance)[..., None] * _NODES
        return np.asarray(expit(logits) @ _WEIGHTS / _WEIGHTS.sum())

    def interval(self) -> Floats:
        """(2, workers, rates) the 90% interval of that chance."""
        reach = INTERVAL_Z * np.sqrt(self.variance)
        return np.asarray(expit([self.mean - reach, self.mean + reach]))


def prior_populations(
    groups: int, tasks: int, links: Floats | float = 1.0, prior: Hyperprior = ANY_CROWD
) -> Populations:
    """What is believed before any vote. `links` is 0 for each pair of rates held uncorrelated."""
    mean, covariance = np.repeat(prior.mean, tasks), _covariance(prior.workers, tasks) * links
    return Populations(np.tile(mean, (groups, 1)), np.tile(covariance, (groups, 1, 1)), prior)


def update_skills(
    right: Floats,
    trials: Floats,
    group: Ints,
    populations: Populations,
    start: Skills | None = None,
    doubt: tuple[Floats, Floats] | None = None,
) -> Skills:
    """The Laplace update of every worker at once (Wang and Blei 2013).

    Args:
        right, trials: (workers, rates) expected right answers and answers.
        group: (workers,) each worker's population.
        start: an earlier result, which saves steps. Workers added since come last.
        doubt: the variances of the counts of right and of wrong answers: p * (1 - p), summed
            over the same votes. Without it the counts are taken as observed, and so the
            posterior is too sure.
    """
    centre, precision = populations.mean[group], populations.precision[group]
    mode = centre.copy()
    if start is not None:
        mode[: len(start.mode)] = start.mode
    given_counts = np.empty_like(precision)
    moving = np.arange(len(group))
    for _ in range(_NEWTON_STEPS):
        at, n, prior = mode[moving], trials[moving], precision[moving]
        rate = expit(at)
        slope = right[moving] - n * rate - _times(prior, at - centre[moving])
        given_counts[moving] = inverse = _inverse_with(prior, n * rate * (1 - rate))
        step = _times(inverse, slope)
        mode[moving] += _shortened(step, _LONGEST_STEP)
        moving = moving[np.abs(step).max(axis=1) > _LAST_STEP]
        if not len(moving):
            break
    rate = expit(mode)
    spread, covariance = rate * (1 - rate), given_counts
    complete = trials * spread
    third_derivative = complete * (2 * rate - 1)
    if doubt is not None:
        missing = doubt[0] * (1 - rate) ** 2 + doubt[1] * rate**2
        covariance = _inverse_with(
            precision, np.maximum(complete - missing, _LEAST_INFORMATION * complete)
        )
        third_derivative -= 2 * spread * (doubt[0] * (1 - rate) - doubt[1] * rate)
    skew = _times(given_counts, third_derivative * np.diagonal(covariance, axis1=1, axis2=2)) / 2
    return Skills(
        mode, mode + np.clip(skew, -_LONGEST_STEP, _LONGEST_STEP), covariance, given_counts
    )


def update_populations(
    skills: Skills, group: Ints, populations: Populations, links: Floats | float = 1.0
) -> Populations:
    """The M-step, under the hyperprior. `skills` must have been computed from `populations`.

    The mean takes a Newton step to where the plain average would settle. That average crawls
    when most workers have few answers, since each of them repeats the old mean.
    """
    groups, rates = populations.mean.shape
    members = _members(group, groups)
    precision = populations.precision
    offset = skills.mean - populations.mean[group]
    size = members.sum(axis=1)[:, None, None]

    prior = populations.prior
    unusual = populations.mean - np.repeat(prior.mean, rates // 2)
    slope = _times(precision, members @ offset) - unusual @ _hyper_precision(populations, links)
    mean_covariance = _mean_covariance(skills.given_counts, members, populations, links)
    step = _shortened(_times(mean_covariance, slope), _LONGEST_STEP)
    step = np.maximum(step, _LEAST_MEAN - populations.mean)
    offset += _times(skills.given_counts, _times(precision, step)[group]) - step[group]

    scatter = (members[:, None, :] * offset.T) @ offset + _sum_matrices(members, skills.covariance)
    imagined = _IMAGINED_WORKERS + rates
    expected = _covariance(prior.workers, rates // 2)
    covariance = (scatter + imagined * expected) / (size + imagined)
    return Populations(populations.mean + step, covariance * links, prior)


def widen_skills(
    skills: Skills, group: Ints, populations: Populations, links: Floats | float = 1.0
) -> Skills:
    """Skills to report, which allow for the group's mean being only an estimate."""
    members = _members(group, len(populations.mean))
    mean_covariance = _mean_covariance(skills.covariance, members, populations, links)
    pull = skills.covariance @ populations.precision[group]
    return replace(skills, covariance=skills.covariance + pull @ mean_covariance[group] @ pull.mT)


@cache
def _covariance(scatter: Scatter, tasks: int) -> Floats:
    def exchangeable(size: int, correlation: float) -> Floats:
        return correlation + (1 - correlation) * np.eye(size)

    classes = exchangeable(2, scatter.across_classes)
    return np.asarray(scatter.sd**2 * np.kron(classes, exchangeable(tasks, scatter.across_tasks)))


def _hyper_precision(populations: Populations, links: Floats | float) -> Floats:
    tasks = populations.mean.shape[1] // 2
    return np.asarray(np.linalg.inv(_covariance(populations.prior.groups, tasks) * links))


def _mean_covariance(
    covariances: Floats, members: Floats, populations: Populations, links: Floats | float
) -> Floats:
    """(groups, rates, rates) doubt about each group's mean, with its workers integrated out."""
    precision, size = populations.precision, members.sum(axis=1)[:, None, None]
    unknown = precision @ _sum_matrices(members, covariances) @ precision
    prior = _hyper_precision(populations, links)
    return np.asarray(np.linalg.inv(size * precision - unknown + prior))


def _members(group: Ints, groups: int) -> Floats:
    return np.equal.outer(np.arange(groups), group).astype(float)


def _sum_matrices(members: Floats, matrices: Floats) -> Floats:
    return np.asarray(np.einsum("gw,wij->gij", members, matrices))


def _inverse_with(precision: Floats, information: Floats) -> Floats:
    total, diagonal = precision.copy(), np.arange(precision.shape[1])
    total[:, diagonal, diagonal] += information
    return np.asarray(np.linalg.inv(total))


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray(np.einsum("nij,nj->ni", matrices, vectors))


def _shortened(steps: Floats, longest: float) -> Floats:
    return np.asarray(steps / np.maximum(1, np.abs(steps).max(axis=1, keepdims=True) / longest))
