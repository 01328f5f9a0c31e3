"""What every aggregation model takes and gives.

An item is one question: a paper under one criterion. A task is a criterion. Arrays of shape
(workers, 2 * tasks) hold the positive items of every task first, then the negative ones, so a
rate in that shape is sensitivities followed by specificities.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

INTERVAL_Z = float(ndtri(0.95))
"""Half the width of a 90% interval, in standard deviations."""


@dataclass(frozen=True)
class VoteTable:
    """Definite votes only. An item or a worker may have none."""

    item: Ints
    """(votes,)"""
    worker: Ints
    """(votes,)"""
    positive: NDArray[np.bool_]
    """(votes,)"""
    task: Ints
    """(items,) the criterion of each item."""
    group: Ints
    """(workers,) each worker's known group, numbered from 0."""
    gold: Ints
    """(items,) +1 known positive, -1 known negative, 0 unknown."""
    tasks: int


@dataclass(frozen=True)
class Aggregate:
    p: Floats
    """(items,) probability of being positive: 0 or 1 for gold, the prevalence without votes."""
    prevalence: Floats
    """(tasks,) share of positives among the items that have votes and are not gold."""
    sensitivity: Floats
    """(workers, tasks) chance of a positive vote on a positive item."""
    specificity: Floats
    """(workers, tasks) chance of a negative vote on a negative item."""
    sensitivity_interval: Floats
    """(2, workers, tasks) low and high ends of the 90% interval."""
    specificity_interval: Floats
    """(2, workers, tasks)"""
