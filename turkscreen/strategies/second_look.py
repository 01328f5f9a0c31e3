"""Which of the crowd's exclusions an expert should read, and when that stops being worth it."""

import numpy as np

from turkscreen.domain import Vote
from turkscreen.strategies.protocol import Floats, Ints, Mask


def second_look(score: Floats, labels: Ints, excluded: Mask, patience: int) -> Ints:
    """The unread exclusions to read next, the most promising first.

    Going down the ranking, reading stops after `patience` papers in a row that are not relevant.
    So the list is empty once experts have confirmed such a run, and grows with each paper found.
    """
    candidates = np.flatnonzero(excluded | (labels != 0))
    ranked = candidates[np.argsort(-score[candidates], kind="stable")]
    found = np.concatenate([[-1], np.flatnonzero(labels[ranked] == Vote.IN), [2 * len(ranked)]])
    unread = np.flatnonzero(labels[ranked] == 0)
    gaps = np.flatnonzero(np.diff(found) > patience)
    end = found[gaps[0]] + 1 + patience if len(gaps) else len(ranked)
    return ranked[unread[unread < end]]
