"""Power and accuracy of each criterion, with all workers taken as alike.

A criterion applies to a share `power` of papers, and each vote is right with probability
`accuracy`. The posterior is computed on a grid, so there is no iteration and no local optimum.
Asking for more votes because of earlier ones does not bias it.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit, softmax

_POWER, _ACCURACY = (
    axis.ravel() for axis in np.meshgrid(np.arange(0.005, 1, 0.01), np.arange(0.505, 0.99, 0.01))
)
# Worth a few votes: power Beta(1.5, 2.5) and accuracy Beta(4, 2).
_LOG_PRIOR = (
    0.5 * np.log(_POWER) + 1.5 * np.log1p(-_POWER) + 3 * np.log(_ACCURACY) + np.log1p(-_ACCURACY)
)


@cache
def _log_likelihood(outs: int, ins: int) -> NDArray[np.float64]:
    right, wrong = np.log(_ACCURACY), np.log1p(-_ACCURACY)
    applies = np.log(_POWER) + outs * right + ins * wrong
    return np.asarray(np.logaddexp(applies, np.log1p(-_POWER) + ins * right + outs * wrong))


def estimate_criteria(
    outs: NDArray[np.int64], ins: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Posterior mean (power, accuracy), each (criteria,), from (papers, criteria) vote counts."""
    criteria = outs.shape[1]
    base = int(ins.max(initial=0)) + 1
    tally = np.bincount(((outs * base + ins) * criteria + np.arange(criteria)).ravel())
    log_posterior = np.tile(_LOG_PRIOR, (criteria, 1))
    for cell in np.flatnonzero(tally).tolist():
        pattern, criterion = divmod(cell, criteria)
        log_posterior[criterion] += tally[cell] * _log_likelihood(*divmod(pattern, base))
    posterior = softmax(log_posterior, axis=1)
    return posterior @ _POWER, posterior @ _ACCURACY


def log_odds_out(
    net_outs: NDArray[np.int64], power: NDArray[np.float64], accuracy: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Log-odds that a criterion applies, given its out votes less its in votes."""
    return np.asarray(logit(power) + net_outs * logit(accuracy))
