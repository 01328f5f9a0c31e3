"""Watching, by their agreement with others, the workers who have no fresh gold left."""

import numpy as np
from scipy.special import expit

from turkscreen.domain import Vote
from turkscreen.inference.criteria import log_odds_out
from turkscreen.strategies.protocol import Floats, Ints

_BLIND_OUT_RATES = (0.02, 0.5, 0.98)
_LOG_ODDS_TO_BAR = np.log(10_000)


def careless_workers(
    worker: Ints, question: Ints, vote: Ints, outs: Ints, ins: Ints, power: Floats, accuracy: Floats
) -> Ints:
    """Workers whose votes are far likelier from someone who is not reading than from a reader.

    This is a likelihood ratio over all their votes, lone ones too. Looking only at those that
    others answered as well would be biased: a vote to exclude is what earns a second one.

    Args:
        worker, question, vote: (votes,) the votes to examine.
        outs, ins: (papers, criteria) counts of all accepted votes, these included.
        power, accuracy: (criteria,) current estimates.
    """
    criterion = question % len(power)
    others = (outs - ins).ravel()[question] - vote
    p_out = expit(log_odds_out(others, power[criterion], accuracy[criterion]))

    def log_likelihood(out_rate: Floats | float) -> Floats:
        chance = np.where(vote == Vote.OUT, out_rate, 1 - out_rate)
        return np.asarray(np.bincount(worker, np.log(chance) * np.abs(vote)), np.float64)

    typical = accuracy[criterion]
    skills = (0.5 + 0.6 * (typical - 0.5), typical, 0.98)
    reading = np.max([log_likelihood(a * p_out + (1 - a) * (1 - p_out)) for a in skills], axis=0)
    blind = np.max([log_likelihood(rate) for rate in _BLIND_OUT_RATES], axis=0)
    return np.flatnonzero(blind - reading > _LOG_ODDS_TO_BAR)
