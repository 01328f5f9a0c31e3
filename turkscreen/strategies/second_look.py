"""Which of the crowd's exclusions an expert should read, and when that stops being worth it."""

import numpy as np
from scipy.special import logit

from turkscreen.domain import Vote
from turkscreen.inference.text import Features, held_out_scores
from turkscreen.strategies.protocol import Floats, Ints, Mask

TEXT_WEIGHT = 10.0
_FEWEST_LABELS = 10
_MOST_EXAMPLES = 20_000


def promise(p_relevant: Floats, labels: Ints, features: Features | None) -> Floats:
    """(papers,) a score for being relevant, from the votes and from what experts kept before.

    No paper's own label has a part in its score.
    """
    score = logit(p_relevant.clip(1e-6, 1 - 1e-6))
    if features is None or np.count_nonzero(labels) < _FEWEST_LABELS:
        return np.asarray(score)
    target = np.where(labels, -labels, 2 * p_relevant - 1)
    examples = np.argsort(labels == 0, kind="stable")[:_MOST_EXAMPLES]
    return np.asarray(score + TEXT_WEIGHT * held_out_scores(features, examples, target[examples]))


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
