"""Simulated experts, who read what the review gives them and are always right."""

import numpy as np

from turkscreen.domain import Vote
from turkscreen.engine.screening import Screening
from turkscreen.strategies.protocol import Mask

_SITTING = 20
"""Second-look papers read before their labels go back into the review."""


def read_next(screening: Screening, relevant: Mask) -> bool:
    """Label all the kept papers, or else the next of the second look. False if none is left."""
    papers = screening.first_look()
    papers = papers[papers < len(relevant)]
    if not len(papers):
        papers = screening.second_look[:_SITTING]
    screening.labels[papers] = np.where(relevant[papers], Vote.IN, Vote.OUT)
    return len(papers) > 0
