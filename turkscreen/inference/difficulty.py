"""Errors that workers share, because some questions mislead everybody.

Each question has a class (the criterion applies, or not) and an ease e ~ Normal(0, 1). A worker
whose accuracy over all questions has logit s is right on this one with logit

    s * sqrt(1 + 0.346 * spread ** 2) + spread * e

With `spread` 0, errors are independent. The larger it is, the less a fifth agreeing vote adds and
the more one dissent means. A question's *state* is its class and one of a few values of e: first
all those of "in", then all those of "out".
"""

import math

import numpy as np
from scipy.special import expit, softmax

from turkscreen.inference.votes import Floats

_EASE, _WEIGHT = np.polynomial.hermite_e.hermegauss(7)
EASE_WEIGHT = _WEIGHT / _WEIGHT.sum()
EASES = len(_EASE)

# None is 0: workers who all make the same mistake look just like workers who are right, so no
# pattern of votes can show that errors are independent.
SPREADS = np.array([0.9, 1.2, 1.6, 2.0, 2.5, 3.0])
_LOG_PRIOR = -2.5 * SPREADS


def sharpness(spread: float) -> float:
    """The factor that keeps a worker's accuracy over all questions the same at any spread."""
    return math.sqrt(1 + 0.346 * spread**2)


def out_vote_chance(sensitivity: Floats, specificity: Floats, spread: float) -> Floats:
    """(..., states) the chance of an "out" vote.

    The rates are (...) logits of a right vote where the criterion applies, and where it does not.
    """
    scale, shift = sharpness(spread), spread * _EASE
    if_in = expit(-(specificity[..., None] * scale + shift))
    if_out = expit(sensitivity[..., None] * scale + shift)
    return np.concatenate([if_in, if_out], axis=-1).clip(1e-9, 1 - 1e-9)


def state_prior(p_out: Floats) -> Floats:
    """(..., states) before any vote."""
    p = p_out[..., None]
    return np.concatenate([(1 - p) * EASE_WEIGHT, p * EASE_WEIGHT], axis=-1)


def chance_in(states: Floats) -> Floats:
    """(...) the probability that the criterion does not apply."""
    return np.asarray(states @ np.repeat([1.0, 0.0], EASES))


def likely_spread(log_likelihood: Floats | float = 0.0) -> float:
    """The posterior mean, given the log-likelihood of each of `SPREADS`."""
    return float(softmax(_LOG_PRIOR + log_likelihood) @ SPREADS)
